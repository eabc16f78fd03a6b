#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "xiyi/task.h"

namespace xiyi::analysis::adapted {

// What Config's window sizes count.
inline constexpr size_t kBytesPerChineseCharacter = 3;

// A label as it stands in a prompt, special tokens included.
struct Wording {
  const Label* label;
  std::vector<int32_t> ids;
};

// Shares wordings out evenly among as few passes as hold them, with at most `most` in each.
std::vector<std::span<const Wording>> SplitAmongPasses(std::span<const Wording> wordings,
                                                       size_t most);

}  // namespace xiyi::analysis::adapted
