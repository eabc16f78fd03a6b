#pragma once

#include <vector>

#include "quality/labelled.h"

namespace xiyi::quality {

// Moves about a fifth of the texts out of `rows`, evenly over the labels of their first answers
// and never a label's only text. Copies of a text stay together.
std::vector<LabelledRow> HoldOut(std::vector<LabelledRow>& rows);

// Removes the rows of `test` whose text is in `trained`, and returns how many.
size_t DropSeen(std::vector<LabelledRow>& test, const std::vector<LabelledRow>& trained);

}  // namespace xiyi::quality
