#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "compute/kernels/kernels.h"

// The layout of WeightFormat::kBlocks. It holds GGUF's Q4_K, Q5_K, Q6_K and Q8_0 exactly, with the
// columns of a strip side by side.
namespace xiyi::kernels {

inline constexpr size_t kBlockInputs = 256;
inline constexpr size_t kBlockRuns = kBlockInputs / kRunInputs;

// A column's weights for up to kBlockInputs inputs. Only a column's last block may have fewer.
// Weight i is, with units as IEEE halves:
//   in 4 and 5 bits   units[0] · scales[i / 32] · codes[i] - units[1] · scales[8 + i / 32]
//   in 6 bits         units[0] · scales[i / 16] · (codes[i] - 32)
//   in 8 bits         units[i / 32] · (codes[i] - 128)
struct Block {
  std::array<uint16_t, kBlockRuns> units{};
  std::array<int8_t, 2 * kBlockRuns> scales{};
  std::array<uint8_t, kBlockInputs> codes{};
};

// In a strip each block begins with its units and scales, each a row of 16 columns. Then each run
// has a cache line for each bit of a code. A byte of a line belongs to the column and the input
// that it would in a step of int8, in each of several steps:
//   4 bits   line n has step 2n in its low half, and step 2n + 1 in its high half;
//   5 bits   the same, and bit s of the fifth line is the highest of step s;
//   6 bits   three lines have a step each, and in their two highest bits a fourth, lowest first;
//   8 bits   line n is step n.
inline constexpr size_t kUnitRowBytes = kStripColumns * sizeof(uint16_t);
inline constexpr size_t kScalesOffset = 2 * kUnitRowBytes;

constexpr size_t CodesOffset(size_t bits) {
  return bits == 8 ? kBlockRuns * kUnitRowBytes : kScalesOffset + 2 * kBlockRuns * kStripColumns;
}

// The bytes of a strip's first `inputs` inputs.
constexpr size_t StripBytes(size_t bits, size_t inputs) {
  return (inputs + kBlockInputs - 1) / kBlockInputs * CodesOffset(bits) +
         inputs / kRunInputs * bits * kStepBytes;
}

// Writes a column's blocks into `strip`, where that column was zeros. `bits` is 4, 5, 6 or 8, and
// `depth` a multiple of kRunInputs.
void WriteColumn(std::span<const Block> blocks, size_t bits, size_t depth, size_t column,
                 std::byte* strip);

// Sets `weights`, whose size is the strip's depth, to those of a column.
void ReadColumn(const std::byte* strip, size_t bits, size_t column, std::span<float> weights);

// Sets `weights` to a block's first ones.
void Dequantize(const Block& block, size_t bits, std::span<float> weights);

// What follows a row's values in an Operand for blocks, one for each run. Activations are not
// rotated.
struct RunScale {
  float scale;
  float sum;  // Of the run's activations, as they were rounded.
  // -32 times the sum of the first 16 levels, and of the last. AVX2 splits each in two halves, as
  // it does a short run's.
  std::array<int32_t, 2> offsets;
};

}  // namespace xiyi::kernels
