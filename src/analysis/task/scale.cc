#include "analysis/task/scale.h"

#include <string>

#include "analysis/task/class_rules.h"
#include "analysis/task/framing.h"
#include "analysis/task/words/classification.h"

namespace xiyi::task {
namespace {

int Number(const Phrase& digits) { return std::stoi(std::string(digits.key())); }

// "1表示很差，5表示很好", "where 1 is low and 3 is high". `low` is the number of the first step.
void DescribeSteps(const Phrase& legend, int low, std::vector<Label>& steps) {
  for (const Piece& entry : legend.Split(words::kStep)) {
    const auto digits = entry.opener.Find(words::kDigits);
    if (!digits) continue;
    const int index = Number(digits->match) - low;
    Phrase meaning = entry.text.Before(words::kAnyBreak);
    meaning.PeelSuffixes(words::kNameBreak);
    if (index >= 0 && index < std::ssize(steps)) steps[index].description = meaning.Text();
  }
}

}  // namespace

std::vector<Label> ScaleSteps(const Phrase& scale) {
  const auto low = scale.Find(words::kDigits);
  const auto high = low->after.Find(words::kDigits);
  const std::string unit = IsAscii(high->after.key()) ? "" : high->after.Text();
  std::vector<Label> steps;
  for (int step = Number(low->match); step <= Number(high->match); ++step) {
    steps.push_back({std::to_string(step) + unit});
  }
  return steps;
}

std::vector<Label> ReadRating(const Phrase& description) {
  const auto scale = description.Find(words::kRatingScale);
  if (!scale || description.Count(words::kScale) > 1) return {};
  // After a list of classes, the numbers are about something else.
  if (const auto earlier = scale->before.FindLast(words::kAnyBreak);
      earlier && earlier->before.Has(words::kChoiceSeparator)) {
    return {};
  }
  std::vector<Label> steps = ScaleSteps(scale->match);
  if (steps.size() < 2) return {};
  const int low = Number(scale->match.Find(words::kDigits)->match);
  DescribeSteps(scale->after, low, steps);
  for (const std::string_view note : scale->after.Notes()) DescribeSteps(Phrase(note), low, steps);
  AppendFallback(scale->after, steps);
  return steps;
}

}  // namespace xiyi::task
