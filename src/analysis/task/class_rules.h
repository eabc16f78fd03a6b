#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "analysis/task/phrase.h"
#include "xiyi/task.h"

// Classes that are not listed, but given as rules ("如果…，归为甲；…的算乙；否则…") or as a range
// of numbers ("1到5星", "from 1 to 3").
namespace xiyi::task {

// Whether the first of `clauses` is a condition, and the second says which class follows from it.
bool IsCondition(std::span<const Piece> clauses);

// The index of the clause that opens the first rule, if there are two rules or more.
std::optional<size_t> FindRules(std::span<const Piece> clauses);

// Adds the catch-all that `text` names, as in "看不出来就标未知", to classes that were not listed.
void AppendFallback(const Phrase& text, std::vector<Label>& classes);
// The same, for a bracket in `text`.
void AppendBracketedFallback(const Phrase& text, std::vector<Label>& classes);

// One class for each number of `scale`, which must be a words::kScale.
std::vector<Label> ScaleSteps(const Phrase& scale);

// The steps of the scale that `description` asks to rate on, with what it says they mean, and any
// catch-all. Empty if it asks for no such thing.
std::vector<Label> ReadRating(const Phrase& description);

}  // namespace xiyi::task
