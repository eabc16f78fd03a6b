#pragma once

#include <vector>

#include "base/json.h"
#include "xiyi/result.h"
#include "xiyi/task.h"

namespace xiyi::analysis {

// To the four decimals that are shown.
double Rounded(float confidence);

// The "results" of the command's and the server's JSON.
OrderedJson ResultTree(const std::vector<ExtractionResult>& results, const Task& task);

}  // namespace xiyi::analysis
