#include "analysis/task/phrase.h"

#include <algorithm>

namespace xiyi::task {
namespace {

using Anchor = Pattern::Anchor;

// Without the first and the last character.
std::string_view Inside(std::string_view enclosed) {
  enclosed.remove_prefix(text::Decode(enclosed, 0).size);
  while ((static_cast<unsigned char>(enclosed.back()) & 0xC0) == 0x80) enclosed.remove_suffix(1);
  enclosed.remove_suffix(1);
  return text::Trim(enclosed);
}

}  // namespace

Phrase::Phrase(std::string_view text, Syntax syntax)
    : folded_(std::make_shared<Folded>(Fold(text, syntax))), span_{0, folded_->key.size()} {
  *this = Trimmed();
}

std::string_view Phrase::key() const { return empty() ? "" : span_.In(folded_->key); }

Phrase Phrase::Part(size_t begin, size_t end) const {
  const std::string_view whole = key();
  while (begin < end && whole[begin] == ' ') ++begin;
  while (begin < end && whole[end - 1] == ' ') --end;
  Phrase part = *this;
  part.span_ = {span_.begin + begin, span_.begin + end};
  return part;
}

Cut Phrase::CutAt(text::Span match) const {
  return {Part(0, match.begin), Part(match.begin, match.end), Part(match.end, span_.size())};
}

std::string Phrase::Render(bool with_brackets) const {
  std::string rendered;
  for (size_t index = span_.begin; index < span_.end; ++index) {
    const char mark = folded_->key[index];
    const std::string_view written = folded_->written[index];
    if (mark == '\n' || (mark == ' ' && !written.empty())) {
      if (!rendered.ends_with(' ')) rendered += ' ';
    } else if (mark != kBracketMark || with_brackets) {
      rendered += written;
    }
  }
  return std::string(text::Trim(rendered));
}

std::string Phrase::Text() const {
  const std::string rendered = Render(false);
  const bool quoted =
      key().starts_with(kQuoteMark) && key().find_first_not_of("( ", 1) == std::string_view::npos;
  return quoted ? std::string(Inside(rendered)) : rendered;
}

std::string Phrase::Verbatim() const { return Render(true); }

std::vector<std::string_view> Phrase::Notes() const {
  std::vector<std::string_view> notes;
  for (size_t index = span_.begin; index < span_.end; ++index) {
    if (folded_->key[index] == kBracketMark) notes.push_back(Inside(folded_->written[index]));
  }
  return notes;
}

size_t Phrase::Indentation() const {
  constexpr size_t kExtraForTab = 3;
  const std::string_view blanks = folded_->written[span_.begin];
  return text::CountCodePoints(blanks) + kExtraForTab * std::ranges::count(blanks, '\t');
}

bool Phrase::Has(const Pattern& pattern) const {
  return pattern.Match(key(), Anchor::kNone).has_value();
}

bool Phrase::Is(const Pattern& pattern) const {
  return pattern.Match(key(), Anchor::kBoth).has_value();
}

bool Phrase::StartsWith(const Pattern& pattern) const {
  return pattern.Match(key(), Anchor::kStart).has_value();
}

bool Phrase::EndsWith(const Pattern& pattern) const {
  return pattern.Match(key(), Anchor::kEnd).has_value();
}

size_t Phrase::Count(const Pattern& pattern) const {
  size_t count = 0;
  for (size_t from = 0; const auto match = pattern.Match(key(), Anchor::kNone, from); ++count) {
    from = match->end;
  }
  return count;
}

std::optional<Cut> Phrase::Find(const Pattern& pattern) const {
  const auto match = pattern.Match(key(), Anchor::kNone);
  return match ? std::optional(CutAt(*match)) : std::nullopt;
}

std::optional<Cut> Phrase::FindLast(const Pattern& pattern) const {
  text::Span last;
  while (const auto match = pattern.Match(key(), Anchor::kNone, last.end)) last = *match;
  return last.empty() ? std::nullopt : std::optional(CutAt(last));
}

Phrase Phrase::Before(const Pattern& pattern) const {
  const auto match = pattern.Match(key(), Anchor::kNone);
  return match ? Part(0, match->begin) : *this;
}

std::vector<Piece> Phrase::Split(const Pattern& pattern) const {
  std::vector<Piece> pieces;
  const size_t size = span_.size();
  for (text::Span opener; opener.end < size;) {
    const text::Span closer =
        pattern.Match(key(), Anchor::kNone, opener.end).value_or(text::Span{size, size});
    if (const Phrase between = Part(opener.end, closer.begin); !between.empty()) {
      pieces.push_back({Part(opener.begin, opener.end), between, Part(closer.begin, closer.end)});
    }
    opener = closer;
  }
  return pieces;
}

Phrase Phrase::Through(const Phrase& last) const {
  Phrase joined = *this;
  joined.span_.end = std::max(span_.begin, last.span_.end);
  return joined.Trimmed();
}

Phrase Phrase::After(const Phrase& part) const {
  return Part(std::clamp(part.span_.end, span_.begin, span_.end) - span_.begin, span_.size());
}

bool Phrase::DropPrefix(const Pattern& pattern) {
  const auto match = pattern.Match(key(), Anchor::kStart);
  if (match) *this = Part(match->end, span_.size());
  return match.has_value();
}

bool Phrase::DropSuffix(const Pattern& pattern) {
  const auto match = pattern.Match(key(), Anchor::kEnd);
  if (match) *this = Part(0, match->begin);
  return match.has_value();
}

void Phrase::PeelPrefixes(const Pattern& pattern) {
  for (Phrase rest = *this; rest.DropPrefix(pattern) && !rest.empty();) *this = rest;
}

void Phrase::PeelSuffixes(const Pattern& pattern) {
  for (Phrase rest = *this; rest.DropSuffix(pattern) && !rest.empty();) *this = rest;
}

void Phrase::Erase() {
  for (size_t index = span_.begin; index < span_.end; ++index) {
    folded_->key[index] = ' ';
    folded_->written[index] = {};
  }
  span_.end = span_.begin;
}

void Phrase::EraseAll(const Pattern& pattern) {
  for (size_t from = 0; const auto match = pattern.Match(key(), Anchor::kNone, from);) {
    Part(match->begin, match->end).Erase();
    from = match->end;
  }
  *this = Trimmed();
}

}  // namespace xiyi::task
