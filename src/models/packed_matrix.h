#pragma once

#include <span>
#include <string>

#include "kernels/matmul.h"
#include "models/pack.h"

namespace xiyi::models {

void WriteMatrix(PackWriter& writer, const std::string& name, const kernels::PackedWeights& packed,
                 std::span<const float> bias);

kernels::Matrix ReadMatrix(const Pack& pack, const std::string& name);

}  // namespace xiyi::models
