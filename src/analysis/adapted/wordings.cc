#include "analysis/adapted/wordings.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <ranges>

#include "analysis/query.h"
#include "base/arena.h"
#include "base/format.h"

namespace xiyi::analysis::adapted {
namespace {

// Bounds how long one pass holds up the batcher.
constexpr size_t kWordingTokensPerPass = 512;

// The number of a class such as 3, 3分 or 3 stars. Other names, such as P1, may count either way.
std::optional<int> ScoreOf(const Label& label) {
  const std::string_view name = label.name;
  uint16_t score = 0;
  const auto [end, error] = std::from_chars(name.begin(), name.end(), score);
  std::string_view unit(end, name.end());
  if (unit.starts_with(' ')) unit.remove_prefix(1);
  if (unit.ends_with('s')) unit.remove_suffix(1);
  const bool known =
      unit.empty() || unit == "分" || unit == "星" || unit == "star" || unit == "point";
  return error == std::errc() && known ? std::optional<int>(score) : std::nullopt;
}

// As 紧急程度高, or 满意度较高 4/5.
std::string Graded(const Label& label, std::span<const Label> siblings) {
  constexpr std::array kChinese = {"很低", "较低", "中等", "较高", "很高"};
  constexpr std::array kEnglish = {"very low", "low", "medium", "high", "very high"};
  const bool english = text::CountCodePoints(label.subject) == label.subject.size();
  const std::string head = english ? label.subject + ' ' : label.subject;
  const std::optional<int> score = ScoreOf(label);
  // A description says which way its scale runs.
  const bool described = std::ranges::any_of(
      siblings, [](const Label& sibling) { return !sibling.description.empty(); });
  if (!score || described) return head + label.name;
  int lowest = *score;
  int highest = *score;
  for (const Label& sibling : siblings) {
    lowest = std::min(lowest, ScoreOf(sibling).value_or(lowest));
    highest = std::max(highest, ScoreOf(sibling).value_or(highest));
  }
  if (lowest == highest) return head + label.name;
  const auto level = std::lround(4.0 * (*score - lowest) / (highest - lowest));
  return Formatted("{}{} {}/{}", head, (english ? kEnglish : kChinese)[level], *score, highest);
}

}  // namespace

std::string ExplainedClass(const Label& label, std::span<const Label> siblings, bool grades) {
  constexpr size_t kMostExamples = 12;
  Label explained{grades && !label.subject.empty() ? Graded(label, siblings) : label.name,
                  label.description};
  if (!label.description.empty()) return ClassWording(explained);
  for (const Label& child : label.children | std::views::take(kMostExamples)) {
    if (child.catch_all) continue;
    explained.description += (explained.description.empty() ? "" : "、") + child.name;
  }
  return ClassWording(explained);
}

std::vector<std::span<const Wording>> SplitAmongPasses(std::span<const Wording> wordings,
                                                       size_t most) {
  std::vector<std::span<const Wording>> passes;
  while (!wordings.empty()) {
    const size_t even_share = CeilDiv(wordings.size(), CeilDiv(wordings.size(), most));
    size_t count = 1;
    for (size_t tokens = wordings[0].ids.size(); count < even_share; ++count) {
      tokens += wordings[count].ids.size();
      if (tokens > kWordingTokensPerPass) break;
    }
    passes.push_back(wordings.first(count));
    wordings = wordings.subspan(count);
  }
  return passes;
}

}  // namespace xiyi::analysis::adapted
