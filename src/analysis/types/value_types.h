#pragma once

#include <string_view>

#include "xiyi/task.h"

namespace xiyi::analysis {

// The type that a label's wording implies by its head word: its description, or else its name.
// kText wherever a type might remove a right span, and for a label with children.
ValueType ImpliedType(const Label& label);

// Whether the label asks for every value of its type (电话), and not for those in one role
// (收件人电话). Never for kText, kCode or kNumber; always for kPattern and kWords.
bool NamesOnlyItsType(const Label& label);

// As schemas spell it. Empty for kImplied, and for a number that is no ValueType.
std::string_view TypeName(ValueType type);

// Throws Error, which lists the names.
ValueType TypeNamed(std::string_view name);

}  // namespace xiyi::analysis
