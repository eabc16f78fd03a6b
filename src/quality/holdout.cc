#include "quality/holdout.h"

#include <algorithm>
#include <map>
#include <set>

namespace xiyi::quality {
namespace {

constexpr size_t kOneIn = 5;

}  // namespace

std::vector<LabelledRow> HoldOut(std::vector<LabelledRow>& rows) {
  std::set<std::string_view> seen;
  std::map<std::string, std::vector<std::string_view>> texts_by_label;
  for (const LabelledRow& row : rows) {
    if (!seen.insert(row.text).second) continue;
    texts_by_label[row.answers.empty() ? "" : row.answers.front().type].push_back(row.text);
  }
  std::set<std::string, std::less<>> held;
  size_t passed = 0;
  for (const auto& [label, texts] : texts_by_label) {
    for (size_t i = 0; i < texts.size(); ++i) {
      if (++passed / kOneIn > held.size() && i > 0) held.emplace(texts[i]);
    }
  }
  const auto moved = std::ranges::stable_partition(
      rows, [&](const LabelledRow& row) { return !held.contains(row.text); });
  std::vector<LabelledRow> test(moved.begin(), moved.end());
  rows.erase(moved.begin(), moved.end());
  return test;
}

size_t DropSeen(std::vector<LabelledRow>& test, const std::vector<LabelledRow>& trained) {
  std::set<std::string_view> seen;
  for (const LabelledRow& row : trained) seen.insert(row.text);
  return std::erase_if(test, [&](const LabelledRow& row) { return seen.contains(row.text); });
}

}  // namespace xiyi::quality
