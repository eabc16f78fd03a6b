#include "task/class_rules.h"

#include "task/words/classification.h"

namespace xiyi::task {

bool IsCondition(std::span<const Piece> clauses) {
  if (clauses.size() < 2 || clauses[0].closer.key() != ",") return false;
  const Phrase& condition = clauses[0].text;
  const Phrase& next = clauses[1].text;
  if (condition.Has(words::kRule) || next.StartsWith(words::kOtherwise)) return false;
  if (condition.StartsWith(words::kCondition)) return next.Has(words::kConsequence);
  return condition.EndsWith(words::kConditionEnd) && next.StartsWith(words::kConsequence);
}

std::optional<size_t> FindRules(std::span<const Piece> clauses) {
  std::optional<size_t> first;
  for (size_t index = 0; index < clauses.size(); ++index) {
    const Phrase& said = clauses[index].text;
    const bool two_clauses = IsCondition(clauses.subspan(index));
    if (!two_clauses && !said.Has(words::kRule) && !said.StartsWith(words::kOtherwise)) continue;
    if (first) return first;
    first = index;
    if (two_clauses) ++index;
  }
  return std::nullopt;
}

}  // namespace xiyi::task
