#pragma once

#include <span>

#include "compute/kernels/blocks.h"

namespace xiyi::models {

// Rounds a column's weights to blocks of 4, 6 or 8 bits, each of which is written whole. There are
// a multiple of kernels::kRunInputs weights, and a block for each kernels::kBlockInputs or part.
//
// A block's units are halves, so magnitudes under about 1e-7 become zero and those over 8e6 are
// clamped. What is not a number becomes zero. It neither allocates nor throws, and every machine
// gives the same blocks.
void QuantizeBlocks(std::span<const float> weights, size_t bits, std::span<kernels::Block> blocks);

}  // namespace xiyi::models
