#include "models/gguf/tensor_types.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/format.h"

namespace xiyi::gguf {
namespace {

using kernels::Block;
using kernels::kBlockInputs;
using kernels::kBlockRuns;
using kernels::kRunInputs;

template <size_t kSize>
using Bytes = std::array<uint8_t, kSize>;

struct Q8Run {
  uint16_t unit;
  Bytes<32> codes;  // Signed.
};

// The start of a Q4_K or Q5_K block. Each run has a scale and a minimum of six bits.
struct RunScales {
  uint16_t scale_unit;
  uint16_t minimum_unit;
  Bytes<12> packed;
};

struct Q4Block {
  RunScales scales;
  Bytes<128> low;
};

struct Q5Block {
  RunScales scales;
  Bytes<32> high;
  Bytes<128> low;
};

struct Q6Block {
  Bytes<128> low;
  Bytes<64> high;
  std::array<int8_t, 16> scales;
  uint16_t unit;
};

static_assert(sizeof(Q8Run) == 34 && sizeof(Q4Block) == 144 && sizeof(Q5Block) == 176 &&
              sizeof(Q6Block) == 210);

constexpr std::array<Layout, 7> kLayouts = {{{Type::kF32, 1, 4, 0},
                                             {Type::kF16, 1, 2, 0},
                                             {Type::kBF16, 1, 2, 0},
                                             {Type::kQ8, kRunInputs, sizeof(Q8Run), 8},
                                             {Type::kQ4K, kBlockInputs, sizeof(Q4Block), 4},
                                             {Type::kQ5K, kBlockInputs, sizeof(Q5Block), 5},
                                             {Type::kQ6K, kBlockInputs, sizeof(Q6Block), 6}}};

template <typename Unit>
Unit UnitAt(std::string_view row, size_t index) {
  Unit unit;
  std::memcpy(&unit, &row[index * sizeof unit], sizeof unit);
  return unit;
}

Block FromNibbles(const RunScales& scales, const Bytes<128>& low, const Bytes<32>& high) {
  Block block;
  block.units = {scales.scale_unit, scales.minimum_unit};
  constexpr size_t kHalf = kBlockRuns / 2;
  for (size_t run = 0; run < kHalf; ++run) {
    const int scale = scales.packed[run];
    const int minimum = scales.packed[kHalf + run];
    const int later = scales.packed[kBlockRuns + run];
    block.scales[run] = static_cast<int8_t>(scale & 63);
    block.scales[kHalf + run] = static_cast<int8_t>((later & 15) | scale >> 6 << 4);
    block.scales[kBlockRuns + run] = static_cast<int8_t>(minimum & 63);
    block.scales[kBlockRuns + kHalf + run] = static_cast<int8_t>(later >> 4 | minimum >> 6 << 4);
  }
  for (size_t run = 0; run < kBlockRuns; ++run) {
    for (size_t i = 0; i < kRunInputs; ++i) {
      block.codes[run * kRunInputs + i] =
          (low[run / 2 * kRunInputs + i] >> (run % 2 * 4) & 15) | (high[i] >> run & 1) << 4;
    }
  }
  return block;
}

Block FromQ6(const Q6Block& stored) {
  Block block{.units = {stored.unit}, .scales = stored.scales};
  for (size_t run = 0; run < kBlockRuns; ++run) {
    const size_t half = run / 4;
    const size_t quarter = run % 4;
    for (size_t i = 0; i < kRunInputs; ++i) {
      const int low = stored.low[(2 * half + quarter % 2) * kRunInputs + i] >> (quarter / 2 * 4);
      const int high = stored.high[half * kRunInputs + i] >> (2 * quarter);
      block.codes[run * kRunInputs + i] = (low & 15) | (high & 3) << 4;
    }
  }
  return block;
}

// The last block of a row may have fewer runs.
Block FromQ8(std::string_view row, size_t first_run) {
  Block block;
  for (size_t run = 0; run < std::min(kBlockRuns, row.size() / sizeof(Q8Run) - first_run); ++run) {
    const auto stored = UnitAt<Q8Run>(row, first_run + run);
    block.units[run] = stored.unit;
    for (size_t i = 0; i < kRunInputs; ++i)
      block.codes[run * kRunInputs + i] = stored.codes[i] ^ 128;
  }
  return block;
}

Block BlockAt(Type type, std::string_view row, size_t index) {
  if (type == Type::kQ4K) {
    const auto stored = UnitAt<Q4Block>(row, index);
    return FromNibbles(stored.scales, stored.low, {});
  }
  if (type == Type::kQ5K) {
    const auto stored = UnitAt<Q5Block>(row, index);
    return FromNibbles(stored.scales, stored.low, stored.high);
  }
  return type == Type::kQ6K ? FromQ6(UnitAt<Q6Block>(row, index)) : FromQ8(row, index * kBlockRuns);
}

}  // namespace

const Layout* LayoutOf(uint32_t type) {
  const auto* found = std::ranges::find(kLayouts, static_cast<Type>(type), &Layout::type);
  return found == kLayouts.end() ? nullptr : found;
}

std::string NameOf(uint32_t type) {
  // clang-format off
  constexpr std::array<std::string_view, 43> kNames = {
      "F32", "F16", "Q4_0", "Q4_1", "", "", "Q5_0", "Q5_1", "Q8_0", "Q8_1",
      "Q2_K", "Q3_K", "Q4_K", "Q5_K", "Q6_K", "Q8_K", "IQ2_XXS", "IQ2_XS", "IQ3_XXS", "IQ1_S",
      "IQ4_NL", "IQ3_S", "IQ2_S", "IQ4_XS", "I8", "I16", "I32", "I64", "F64", "IQ1_M",
      "BF16", "", "", "", "TQ1_0", "TQ2_0", "", "", "", "MXFP4",
      "40 (NVFP4, or Tencent's 2 bits)", "Q1_0", "42 (such as Tencent's 1.25 bits)"};
  // clang-format on
  const bool named = type < kNames.size() && !kNames[type].empty();
  return named ? std::string(kNames[type]) : Formatted("{}", type);
}

bool ToBlocks(const Layout& layout, std::string_view row, std::span<Block> blocks) {
  constexpr uint16_t kExponent = 0x7C00;
  bool finite = true;
  for (size_t i = 0; i < blocks.size(); ++i) {
    blocks[i] = BlockAt(layout.type, row, i);
    for (const uint16_t unit : blocks[i].units) finite &= (unit & kExponent) != kExponent;
  }
  return finite;
}

}  // namespace xiyi::gguf
