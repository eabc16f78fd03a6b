#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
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

// A class's wording. One with subclasses and no description is explained by them.
std::string ExplainedClass(const Label& label);

// How a search for children names their parent.
std::string Prefix(const Label& parent, std::string_view words);

// Shares wordings out evenly among as few passes as hold them, with at most `most` in each.
std::vector<std::span<const Wording>> SplitAmongPasses(std::span<const Wording> wordings,
                                                       size_t most);

}  // namespace xiyi::analysis::adapted
