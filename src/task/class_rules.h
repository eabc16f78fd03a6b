#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "task/phrase.h"

// Classes given as rules: "如果…，归为甲；…的算乙；否则…".
namespace xiyi::task {

// Whether the first of `clauses` is a condition, and the second says which class follows from it.
bool IsCondition(std::span<const Piece> clauses);

// The index of the clause that opens the first rule, if there are two rules or more.
std::optional<size_t> FindRules(std::span<const Piece> clauses);

}  // namespace xiyi::task
