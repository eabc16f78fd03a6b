#pragma once

#include <string_view>
#include <vector>

#include "xiyi/task.h"

namespace xiyi::task {

// Whether a class's name means "none of the others", as 其他 does.
bool IsCatchAllName(std::string_view name);

// Marks the last such class, unless one is marked already. A class with subclasses or with examples
// of its own is a real class, and so is one that stands alone. A description that only says
// "anything else" again does not count as examples.
void MarkCatchAll(std::vector<Label>& siblings);

}  // namespace xiyi::task
