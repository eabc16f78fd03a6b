#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "xiyi/task.h"

namespace xiyi::analysis::adapted {

// A label as it stands in a prompt, special tokens included.
struct Wording {
  const Label* label;
  std::vector<int32_t> ids;
};

// The prompt text of one of these sibling classes. If it has no description, its subclasses' names
// serve as one. With `grades`, a class that has a subject is read with it, and on its scale.
std::string ExplainedClass(const Label& label, std::span<const Label> siblings, bool grades);

// Shares wordings out evenly among as few passes as hold them, with at most `most` in each.
std::vector<std::span<const Wording>> SplitAmongPasses(std::span<const Wording> wordings,
                                                       size_t most);

}  // namespace xiyi::analysis::adapted
