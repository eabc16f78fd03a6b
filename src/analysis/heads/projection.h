#pragma once

#include <span>
#include <vector>

#include "analysis/heads/request.h"

namespace xiyi::analysis::heads {

// Throws Error(kModel) unless all are finite.
void RequireNumbers(std::span<const float> values);

// Takes a row of the encoder's output, or a pooled vector, through the model's projections. Throws
// as RequireNumbers does.
std::vector<float> Project(const Request& request, std::span<const float> row);

}  // namespace xiyi::analysis::heads
