#pragma once

#include <vector>

#include "analysis/task/phrase.h"
#include "xiyi/task.h"

// Classes given as a range of numbers: "1到5星", "from 1 to 3".
namespace xiyi::task {

// One class for each number of `scale`, which must be a words::kScale.
std::vector<Label> ScaleSteps(const Phrase& scale);

// The steps of the scale that `description` asks to rate on, with what it says they mean, and any
// catch-all. Empty if it asks for no such thing.
std::vector<Label> ReadRating(const Phrase& description);

}  // namespace xiyi::task
