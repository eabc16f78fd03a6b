#include "analysis/task/class_rules.h"

#include <algorithm>
#include <string>

#include "analysis/task/words/classification.h"

namespace xiyi::task {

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

}  // namespace xiyi::task
