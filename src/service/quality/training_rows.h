#pragma once

#include <vector>

#include "base/json.h"
#include "service/quality/labelled.h"
#include "xiyi/config.h"

namespace xiyi::quality {

// A row for the trainer (docs/training.md) for each window that the default model would read,
// with the wordings that it would see. `row` has been assigned its task.
std::vector<OrderedJson> TrainingRowsOf(const LabelledRow& row, const Config& config);

// Moves about a fifth of the texts out of `rows`, evenly over the labels of their first answers
// and never a label's only text. Copies of a text stay together.
std::vector<LabelledRow> HoldOut(std::vector<LabelledRow>& rows);

// Removes the rows of `test` whose text is in `trained`, and returns how many.
size_t DropSeen(std::vector<LabelledRow>& test, const std::vector<LabelledRow>& trained);

// The bytes of the adapter that `config` names, or of the built-in one.
std::string AdapterBytes(const Config& config);
bool IsAdapter(const std::string& path, const Config& config);

}  // namespace xiyi::quality
