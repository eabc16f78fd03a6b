#include "translation/markup/markdown_mask.h"

#include <algorithm>
#include <array>

#include "translation/markup/characters.h"

namespace xiyi::markup::markdown {
namespace {

bool IsSign(char32_t code) { return IsPunctuation(code) || IsAsciiPunctuation(code); }

// CommonMark does not close **注意：** before a letter, though Python-Markdown does and authors
// mean it to. With letters on both sides, or punctuation on both, a delimiter can open and close.
void LoosenChineseEmphasis(std::string& text) {
  constexpr size_t kSize = 3;  // Of most Chinese characters.
  std::array<bool, 4> open{};  // For ~~, *, ** and ***, as far as their turns tell.
  for (size_t end = 0, begin = 0; (begin = text.find_first_of("*~\n", end)) != kAbsent;) {
    ParseBudget::Step();
    end = std::min(text.find_first_not_of(text[begin], begin), text.size());
    if (text[begin] == '\n' && end < text.size() && (end - begin > 1 || text[end] == '\r'))
      open = {};
    if (text[begin] == '\n' || end == text.size()) continue;
    if (text[begin] == '~' ? end - begin != 2 : end - begin > 3) continue;
    const size_t left = LastCharacterAt(std::string_view(text).substr(0, begin));
    const bool blank_before = begin == 0 || text::IsSpace(text::Decode(text, left).code);
    const bool blank_after = text::IsSpace(text::Decode(text, end).code);
    if (blank_before && blank_after) continue;
    bool& opens = open[text[begin] == '~' ? 0 : end - begin];
    opens = blank_before || (!blank_after && !opens);
    if (blank_before || blank_after) continue;
    const auto [inner, outer] = opens ? std::pair(end, left) : std::pair(left, end);
    const text::Character inside = text::Decode(text, inner);
    const text::Character outside = text::Decode(text, outer);
    if (!IsSign(inside.code) || !IsWordCharacter(outside.code)) continue;
    if (opens && IsAmong(inside.code, U"。，、：；！？）】》”,.:;!?)")) continue;
    if (inside.size == kSize) {
      text.replace(inner, kSize, "字");
    } else if (outside.size == kSize) {
      text.replace(outer, kSize, "。");
    }
  }
}

// The parser would strike out what lies between two ranges such as 1~2.
void KeepRanges(std::string& text) {
  for (size_t at = 0; (at = text.find('~', at + 1)) != kAbsent;) {
    if (IsAsciiDigit(text[at - 1]) && IsAsciiDigit(text[at + 1])) text[at] = '-';
  }
}

}  // namespace

Mask::Mask(std::string_view source, size_t start)
    : source_(source), start_(start), masked_(source) {
  // The parser would put three bytes in place of a NUL.
  std::ranges::replace(masked_, '\0', '\1');
  parsed_ = masked_;
}

size_t Mask::Hide(Span span, char mask) {
  masked_.replace(span.begin, span.size(), span.size(), mask);
  parsed_.replace(span.begin, span.size(), span.size(), mask);
  return span.end;
}

size_t Mask::Add(const Mark& mark) {
  marks.push_back(mark);
  return Hide(mark.span, kMaskedAtom);
}

void Mask::Divide(Span span) {
  masked_.replace(span.begin, span.size(), span.size(), kMaskedBlock);
}

void Mask::Rewrite(Span span, std::string bytes) {
  rewritings_.push_back({span, std::move(bytes)});
}

void Mask::Finish() {
  std::ranges::stable_sort(rewritings_, {}, &Rewriting::span);
  std::string parsed;
  parsed.reserve(parsed_.size() - start_);
  size_t copied = start_;
  for (Rewriting& one : rewritings_) {
    ParseBudget::Step();
    if (one.span.begin < copied) one = {{copied, copied}, ""};
    parsed.append(parsed_, copied, one.span.begin - copied).append(one.bytes);
    one.parsed_end = parsed.size();
    copied = one.span.end;
  }
  parsed.append(parsed_, copied);
  parsed_ = std::move(parsed);
  KeepRanges(parsed_);
  LoosenChineseEmphasis(parsed_);
}

Span Mask::ToSource(Span parsed) const {
  const size_t last = parsed.end - !parsed.empty();
  const auto next = std::ranges::upper_bound(rewritings_, last, {}, &Rewriting::parsed_end);
  const size_t end = next == rewritings_.begin()
                         ? start_ + parsed.end
                         : std::prev(next)->span.end + parsed.end - std::prev(next)->parsed_end;
  const size_t within = std::min(end, source_.size());
  return {within - std::min(within, parsed.size()), within};
}

size_t WordLength(std::string_view rest) {
  size_t size = 0;
  while (size < rest.size()) {
    const text::Character character = text::Decode(rest, size);
    if (!IsWordCharacter(character.code) || IsSpaceless(character.code)) break;
    size += character.size;
  }
  return size;
}

}  // namespace xiyi::markup::markdown
