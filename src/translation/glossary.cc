#include "xiyi/glossary.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <unordered_set>

#include "base/error.h"
#include "base/text/unicode.h"
#include "files/rows/messages.h"
#include "translation/folding.h"
#include "translation/terms.h"

namespace xiyi {
namespace {

using translation::Folded;
using translation::Normalised;

struct Entry {
  std::u32string folded;
  std::u32string written;
  Term term;
};

struct Match {
  text::Span span;  // In code points.
  const Entry* entry;
};

bool IsWordEdge(std::u32string_view text, size_t at) {
  return at == 0 || at == text.size() || !translation::AreJoined(text[at - 1], text[at]);
}

// Such as IT or WHO, which are other words in small letters.
bool IsInCapitals(std::u32string_view written) {
  const auto has = [&](UBool (*property)(UChar32)) {
    return std::ranges::any_of(
        written, [&](char32_t code) { return property(static_cast<UChar32>(code)) != 0; });
  };
  return has(u_isupper) && !has(u_islower);
}

// Of entries that differ in letter case alone: the one that is spelt as in the text, or else the
// one with the fewest capitals at its start. They are in the order of their spellings.
const Entry* Choose(std::span<const Entry> entries, std::u32string_view written) {
  const auto exact = std::ranges::lower_bound(
      entries, written, {}, [](const Entry& entry) { return std::u32string_view(entry.written); });
  if (exact != entries.end() && exact->written == written) return &*exact;
  return IsInCapitals(entries.back().written) ? nullptr : &entries.back();
}

// Sorted entries serve as a trie: each character narrows the range of those that begin so.
void AddMatchesAt(std::span<const Entry> entries, std::u32string_view folded,
                  std::u32string_view written, size_t begin, std::vector<Match>& matches) {
  for (size_t size = 1; begin + size <= folded.size() && !entries.empty(); ++size) {
    const size_t end = begin + size;
    entries = std::ranges::equal_range(entries, folded[end - 1], {},
                                       [&](const Entry& entry) { return entry.folded[size - 1]; });
    const auto longer = std::ranges::partition_point(
        entries, [&](const Entry& entry) { return entry.folded.size() == size; });
    if (longer != entries.begin() && IsWordEdge(folded, end)) {
      if (const Entry* entry = Choose({entries.begin(), longer}, written.substr(begin, size))) {
        matches.push_back({{begin, end}, entry});
      }
    }
    entries = {longer, entries.end()};
  }
}

std::string OnOneLine(std::string_view side) {
  std::string line;
  side = text::Trim(side);
  for (size_t at = 0; at < side.size();) {
    const text::Character character = text::Decode(side, at);
    if (!text::IsSpace(character.code)) {
      line += side.substr(at, character.size);
    } else if (!line.ends_with(' ')) {
      line += ' ';
    }
    at += character.size;
  }
  return line;
}

}  // namespace

struct Glossary::Index {
  // The uppermost first. Each is sorted by its folded and then its written sources.
  std::vector<std::shared_ptr<const std::vector<Entry>>> layers;
};

Glossary::Glossary(std::vector<Term> terms) {
  if (terms.empty()) return;
  std::vector<Entry> entries;
  entries.reserve(terms.size());
  for (Term& term : terms) {
    term = translation::Checked(term);
    std::u32string written = Normalised(term.source);
    entries.push_back({Folded(written), std::move(written), std::move(term)});
  }
  std::ranges::sort(entries, {}, [](const Entry& entry) {
    return std::tie(entry.folded, entry.written, entry.term.target);
  });
  const auto repeats = std::ranges::unique(entries, [](const Entry& first, const Entry& second) {
    if (first.written != second.written) return false;
    if (first.term.target == second.term.target) return true;
    Invalid("the term {} has two translations, {} and {}", rows::Quoted(first.term.source),
            rows::Quoted(first.term.target), rows::Quoted(second.term.target));
  });
  entries.erase(repeats.begin(), repeats.end());
  index_ = std::make_shared<const Index>(
      Index{{std::make_shared<const std::vector<Entry>>(std::move(entries))}});
}

Glossary Glossary::Over(const Glossary& base) const {
  if (empty() || base.empty()) return empty() ? base : *this;
  Index both = *index_;
  both.layers.insert(both.layers.end(), base.index_->layers.begin(), base.index_->layers.end());
  Glossary glossary;
  glossary.index_ = std::make_shared<const Index>(std::move(both));
  return glossary;
}

std::vector<Term> Glossary::TermsIn(std::string_view text) const {
  if (empty()) return {};
  const std::u32string written = Normalised(text);
  const std::u32string folded = Folded(written);
  std::vector<Match> matches;
  for (size_t at = 0; at < folded.size(); ++at) {
    if (!IsWordEdge(folded, at)) continue;
    for (const auto& layer : index_->layers) AddMatchesAt(*layer, folded, written, at, matches);
  }

  // Longest first, so that whatever overlaps an earlier one does so with one of its ends.
  std::ranges::stable_sort(matches, std::greater(),
                           [](const Match& match) { return match.span.size(); });
  std::vector<const Entry*> owners(folded.size());
  for (const auto& [span, entry] : matches) {
    if (owners[span.begin] != nullptr || owners[span.end - 1] != nullptr) continue;
    std::ranges::fill(std::span(owners).subspan(span.begin, span.size()), entry);
  }

  std::vector<Term> terms;
  std::unordered_set<const Entry*> seen;
  for (const Entry* owner : owners) {
    if (owner != nullptr && seen.insert(owner).second) terms.push_back(owner->term);
  }
  return terms;
}

namespace translation {

Term Checked(const Term& term) {
  Term checked{OnOneLine(term.source), OnOneLine(term.target)};
  if (checked.source.empty()) {
    Invalid("the translation {} has a blank term", rows::Quoted(checked.target));
  }
  const auto require = [&](bool holds, std::string_view fault) {
    if (holds) return;
    Invalid("the term {} {}", rows::Quoted(checked.source), fault);
  };
  require(!checked.target.empty(), "has a blank translation");
  for (const std::string& side : {checked.source, checked.target}) {
    require(text::IsValidUtf8(side), "or its translation is not valid UTF-8");
    if (text::CountCodePoints(side) > kLongestTerm) {
      require(false, Formatted("or its translation is longer than {} characters", kLongestTerm));
    }
  }
  return checked;
}

std::vector<Term> MissedTerms(std::span<const Term> terms, std::string_view translation) {
  // A shorter one, such as AI, is part of many words by chance.
  constexpr size_t kShortestStem = 4;
  if (terms.empty()) return {};
  const std::u32string folded = Folded(Normalised(translation));
  std::vector<Term> missed;
  for (const Term& term : terms) {
    const std::u32string target = Folded(Normalised(term.target));
    size_t at = folded.find(target);
    while (at != std::u32string::npos && target.size() < kShortestStem &&
           !(IsWordEdge(folded, at) && IsWordEdge(folded, at + target.size()))) {
      at = folded.find(target, at + 1);
    }
    if (at == std::u32string::npos) missed.push_back(term);
  }
  return missed;
}

}  // namespace translation
}  // namespace xiyi
