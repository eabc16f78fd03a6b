#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "analysis/task/phrase.h"
#include "xiyi/task.h"

// Classes given as rules: "如果…，归为甲；…的算乙；否则…".
namespace xiyi::task {

// Whether the first of `clauses` is a condition, and the second says which class follows from it.
bool IsCondition(std::span<const Piece> clauses);

// The index of the clause that opens the first rule, if there are two rules or more.
std::optional<size_t> FindRules(std::span<const Piece> clauses);

// Adds the catch-all that `text` names, as in "看不出来就标未知", to classes that were not listed.
void AppendFallback(const Phrase& text, std::vector<Label>& classes);
// The same, for a bracket in `text`.
void AppendBracketedFallback(const Phrase& text, std::vector<Label>& classes);

}  // namespace xiyi::task
