#include "analysis/learning/keywords.h"

#include <unicode/brkiter.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <set>

#include "analysis/learning/ngrams.h"
#include "base/error.h"

namespace xiyi::learning {

Keywords::Keywords(std::span<const std::string> texts) {
  UErrorCode status = U_ZERO_ERROR;
  const std::unique_ptr<icu::BreakIterator> breaks(
      icu::BreakIterator::createWordInstance(icu::Locale::getChinese(), status));
  if (U_FAILURE(status)) Fail(ErrorCode::kInternal, "ICU failed: {}", u_errorName(status));
  for (const std::string& text : texts) {
    const icu::UnicodeString units = icu::UnicodeString::fromUTF8(Normalised(text));
    breaks->setText(units);
    std::set<std::string> words;
    for (int32_t begin = 0, end = breaks->next(); end != icu::BreakIterator::DONE;
         begin = std::exchange(end, breaks->next())) {
      // Single characters are mostly particles, and numbers tell nothing.
      if (end - begin < 2 || breaks->getRuleStatus() < UBRK_WORD_LETTER) continue;
      std::string word;
      words.insert(units.tempSubStringBetween(begin, end).toUTF8String(word));
    }
    for (const std::string& word : words) ++counts_[word];
    words_.emplace_back(words.begin(), words.end());
  }
}

std::vector<std::string> Keywords::Of(std::span<const size_t> members, size_t most) const {
  std::map<std::string, size_t> inside;
  for (const size_t member : members) {
    for (const std::string& word : words_[member]) ++inside[word];
  }
  // A word's term in the Kullback-Leibler divergence of the members from all texts.
  std::vector<std::pair<double, std::string>> scored;
  for (const auto& [word, count] : inside) {
    const double here = static_cast<double>(count) / static_cast<double>(members.size());
    const double usual =
        static_cast<double>(counts_.at(word)) / static_cast<double>(words_.size() + 1);
    if (count > 1 && here > usual) scored.emplace_back(-here * std::log(here / usual), word);
  }
  std::ranges::sort(scored);
  std::vector<std::string> words(std::min(most, scored.size()));
  for (size_t i = 0; i < words.size(); ++i) words[i] = std::move(scored[i].second);
  return words;
}

}  // namespace xiyi::learning
