#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "compute/kernels/blocks.h"

namespace xiyi::gguf {

// With the numbers that files give them.
enum class Type : uint32_t {
  kF32 = 0,
  kF16 = 1,
  kQ8 = 8,
  kQ4K = 12,
  kQ5K = 13,
  kQ6K = 14,
  kBF16 = 30,
};

inline constexpr std::string_view kTypesRead = "F32, F16, BF16, Q8_0, Q4_K, Q5_K and Q6_K";

// A row is stored in units, each of so many weights and bytes.
struct Layout {
  Type type;
  size_t weights;
  size_t bytes;
  size_t bits;  // Of the kernels' blocks that hold it exactly, or 0 for floats.
};

// Null for a type that xiyi does not read.
const Layout* LayoutOf(uint32_t type);

// Of any type.
std::string NameOf(uint32_t type);

// Rearranges a row of a quantised type, without rounding. Returns false if one of its scales is not
// finite.
bool ToBlocks(const Layout& layout, std::string_view row, std::span<kernels::Block> blocks);

}  // namespace xiyi::gguf
