#pragma once

#include <vector>

#include "base/json.h"
#include "quality/labelled.h"
#include "xiyi/config.h"

namespace xiyi::quality {

// A row for the trainer (docs/training.md) for each window that the default model would read,
// with the wordings that it would see. `row` has been assigned its task.
std::vector<OrderedJson> TrainingRowsOf(const LabelledRow& row, const Config& config);

}  // namespace xiyi::quality
