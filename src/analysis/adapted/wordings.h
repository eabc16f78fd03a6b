#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "xiyi/task.h"

namespace xiyi::analysis::adapted {

// Converts Config's window sizes, which are in Chinese characters, to bytes.
inline constexpr size_t kBytesPerChineseCharacter = 3;

// A label as it stands in a prompt, special tokens included.
struct Wording {
  const Label* label;
  std::vector<int32_t> ids;
};

// The prompt text of a class. If it has no description, its subclasses' names serve as one.
std::string ExplainedClass(const Label& label);

// The prompt prefix that names the parent span when its children are extracted.
std::string Prefix(const Label& parent, std::string_view words);

// Shares wordings out evenly among as few passes as hold them, with at most `most` in each.
std::vector<std::span<const Wording>> SplitAmongPasses(std::span<const Wording> wordings,
                                                       size_t most);

}  // namespace xiyi::analysis::adapted
