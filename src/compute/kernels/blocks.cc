#include "compute/kernels/blocks.h"

#include <hwy/base.h>

#include <algorithm>
#include <cstring>

namespace xiyi::kernels {
namespace {

constexpr size_t kRunSteps = kRunInputs / 4;

// The codes of a run's eight steps, or its lines, at four neighbouring bytes.
using Words = std::array<uint32_t, kRunSteps>;

constexpr uint32_t EachByte(uint32_t bits) { return bits * 0x01010101U; }

Words LinesOf(const Words& steps, size_t bits) {
  if (bits == 8) return steps;
  Words lines{};
  for (size_t step = 0; step < kRunSteps; ++step) {
    if (bits != 6) {
      lines[step / 2] |= (steps[step] & EachByte(15)) << (step % 2 * 4);
      lines[4] |= (steps[step] >> 4 & EachByte(1)) << step;
    } else if (step % 4 < 3) {
      const uint32_t part = steps[step | 3] >> (step % 4 * 2) & EachByte(3);
      lines[step - step / 4] = steps[step] | part << 6;
    }
  }
  return lines;
}

Words StepsOf(const Words& lines, size_t bits) {
  if (bits == 8) return lines;
  Words steps{};
  for (size_t step = 0; step < kRunSteps; ++step) {
    if (bits != 6) {
      steps[step] = (lines[step / 2] >> (step % 2 * 4) & EachByte(15)) |
                    (lines[4] >> step & EachByte(1)) << 4;
    } else if (step % 4 < 3) {
      steps[step] = lines[step - step / 4] & EachByte(63);
      steps[step | 3] |= (lines[step - step / 4] >> 6 & EachByte(3)) << (step % 4 * 2);
    }
  }
  return steps;
}

// Calls copy(part of `block`, its offset in the strip's block, its size) for the units and scales.
template <typename AnyBlock, typename Copy>
void ForEachScale(AnyBlock& block, size_t bits, size_t column, const Copy& copy) {
  for (size_t i = 0; i < (bits == 8 ? kBlockRuns : 2); ++i) {
    copy(&block.units[i], i * kUnitRowBytes + column * sizeof(uint16_t), sizeof(uint16_t));
  }
  for (size_t i = 0; bits != 8 && i < block.scales.size(); ++i) {
    copy(&block.scales[i], kScalesOffset + i * kStripColumns + column, 1);
  }
}

size_t WordOffset(size_t bits, size_t run, size_t line, size_t column) {
  return CodesOffset(bits) + (run * bits + line) * kStepBytes + column * 4;
}

}  // namespace

void WriteColumn(std::span<const Block> blocks, size_t bits, size_t depth, size_t column,
                 std::byte* strip) {
  for (size_t first = 0; first < depth; first += kBlockInputs) {
    const Block& block = blocks[first / kBlockInputs];
    std::byte* to = strip + StripBytes(bits, first);
    ForEachScale(block, bits, column, [&](const void* part, size_t offset, size_t size) {
      std::memcpy(to + offset, part, size);
    });
    for (size_t run = 0; run < std::min(kBlockRuns, (depth - first) / kRunInputs); ++run) {
      Words steps;
      std::memcpy(steps.data(), &block.codes[run * kRunInputs], sizeof steps);
      const Words lines = LinesOf(steps, bits);
      for (size_t line = 0; line < bits; ++line) {
        std::memcpy(to + WordOffset(bits, run, line, column), &lines[line], sizeof lines[line]);
      }
    }
  }
}

void ReadColumn(const std::byte* strip, size_t bits, size_t column, std::span<float> weights) {
  for (size_t first = 0; first < weights.size(); first += kBlockInputs) {
    const std::span<float> part =
        weights.subspan(first, std::min(kBlockInputs, weights.size() - first));
    const std::byte* from = strip + StripBytes(bits, first);
    Block block;
    ForEachScale(block, bits, column, [&](void* to, size_t offset, size_t size) {
      std::memcpy(to, from + offset, size);
    });
    for (size_t run = 0; run < part.size() / kRunInputs; ++run) {
      Words lines{};
      for (size_t line = 0; line < bits; ++line) {
        std::memcpy(&lines[line], from + WordOffset(bits, run, line, column), sizeof lines[line]);
      }
      std::memcpy(&block.codes[run * kRunInputs], StepsOf(lines, bits).data(), kRunInputs);
    }
    Dequantize(block, bits, part);
  }
}

void Dequantize(const Block& block, size_t bits, std::span<float> weights) {
  constexpr size_t kGroup = kRunInputs / 2;
  const auto unit = [&](size_t i) {
    return hwy::F32FromF16(hwy::BitCastScalar<hwy::float16_t>(block.units[i]));
  };
  const int centre = bits < 6 ? 0 : 1 << (bits - 1);
  for (size_t group = 0; group < weights.size() / kGroup; ++group) {
    const size_t run = group / 2;
    const float scale =
        bits == 8 ? unit(run) : unit(0) * static_cast<float>(block.scales[bits == 6 ? group : run]);
    const float least = bits < 6 ? unit(1) * static_cast<float>(block.scales[kBlockRuns + run]) : 0;
    for (size_t i = group * kGroup; i < (group + 1) * kGroup; ++i) {
      weights[i] = scale * static_cast<float>(block.codes[i] - centre) - least;
    }
  }
}

}  // namespace xiyi::kernels
