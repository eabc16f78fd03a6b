#include "analysis/task/class_rules.h"

#include <algorithm>
#include <string>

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

bool IsCondition(std::span<const Piece> clauses) {
  if (clauses.size() < 2 || clauses[0].closer.key() != ",") return false;
  const Phrase& condition = clauses[0].text;
  const Phrase& next = clauses[1].text;
  if (condition.Has(words::kRule) || next.StartsWith(words::kOtherwise) ||
      next.StartsWith(words::kFallback)) {
    return false;
  }
  if (condition.Is(words::kUnsure)) return condition.Through(next).StartsWith(words::kFallback);
  if (condition.StartsWith(words::kCondition)) {
    return next.Has(words::kConsequence) || condition.Is(words::kNoFit);
  }
  return condition.EndsWith(words::kConditionEnd) && next.StartsWith(words::kConsequence);
}

std::optional<size_t> FindRules(std::span<const Piece> clauses) {
  std::optional<size_t> first;
  for (size_t index = 0; index < clauses.size(); ++index) {
    const Phrase& said = clauses[index].text;
    const bool two_clauses = IsCondition(clauses.subspan(index));
    // After a list, as in "说的是甲还是乙", a fallback only adds a class.
    const bool falls_back = first && said.StartsWith(words::kFallback) &&
                            !clauses[*first].text.Has(words::kChoiceSeparator);
    if (!two_clauses && !falls_back && !said.Has(words::kRule) &&
        !said.StartsWith(words::kOtherwise)) {
      continue;
    }
    if (first) return first;
    first = index;
    if (two_clauses) ++index;
  }
  return std::nullopt;
}

void AppendFallback(const Phrase& text, std::vector<Label>& classes) {
  for (const Piece& clause : text.Split(words::kAnyBreak)) {
    Phrase rest = clause.text.Through(text);
    if (!clause.text.Is(words::kCatchAll) && !rest.DropPrefix(words::kFallback)) continue;
    const Phrase said = rest.Before(words::kAnyBreak);
    const std::string name = said.Text();
    // A number is a step of the scale.
    if (!name.empty() && !said.Has(words::kDigits) &&
        std::ranges::count(classes, name, &Label::name) == 0) {
      classes.push_back({.name = name, .catch_all = true});
    }
    return;
  }
}

void AppendBracketedFallback(const Phrase& text, std::vector<Label>& classes) {
  for (const std::string_view written : text.Notes()) {
    if (const Phrase note(written); note.StartsWith(words::kFallback)) {
      AppendFallback(note, classes);
      return;
    }
  }
}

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
