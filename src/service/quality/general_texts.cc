#include "service/quality/general_texts.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <set>

#include "base/text/unicode.h"

extern "C" const char xiyi_general_texts[];

namespace xiyi::quality {
namespace {

// The wording under which the file has texts that fit none of their task's classes.
constexpr std::string_view kNoClassTopic = "其他";

std::set<std::string_view> CharactersAndPairs(std::string_view words) {
  std::set<std::string_view> grams;
  for (size_t at = 0; at < words.size(); at = text::SkipCodePoints(words, at, 1)) {
    for (const size_t length : {1, 2}) {
      grams.insert(text::Span{at, text::SkipCodePoints(words, at, length)}.In(words));
    }
  }
  return grams;
}

}  // namespace

GeneralTexts::GeneralTexts() {
  for (const auto line : std::views::split(std::string_view(xiyi_general_texts), '\n')) {
    std::vector<std::string_view> cells;
    for (const auto cell : std::views::split(line, '\t'))
      cells.emplace_back(cell.begin(), cell.end());
    if (cells.empty()) continue;
    const std::set<std::string_view> grams = CharactersAndPairs(cells[0]);
    for (const std::string_view gram : grams) index_[gram].push_back(topics_.size());
    topics_.push_back({std::sqrt(grams.size()), {cells.begin() + 1, cells.end()}});
  }
}

std::vector<std::string_view> GeneralTexts::About(const Label& label, size_t count) const {
  const std::string wording =
      label.catch_all ? std::string(kNoClassTopic) : label.name + label.description;
  std::vector<double> likeness(topics_.size());
  for (const std::string_view gram : CharactersAndPairs(wording)) {
    const auto found = index_.find(gram);
    if (found == index_.end()) continue;
    const double rarity =
        std::log(static_cast<double>(topics_.size()) / static_cast<double>(found->second.size()));
    for (const size_t topic : found->second) likeness[topic] += rarity / topics_[topic].norm;
  }
  std::vector<size_t> order(topics_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t topic) { return likeness[topic]; });

  std::vector<std::string_view> texts;
  for (const size_t topic : order) {
    if (texts.size() >= count || likeness[topic] == 0) break;
    std::ranges::copy(topics_[topic].texts, std::back_inserter(texts));
  }
  texts.resize(std::min(texts.size(), count));
  return texts;
}

}  // namespace xiyi::quality
