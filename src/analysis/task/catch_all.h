#pragma once

#include <vector>

#include "xiyi/task.h"

namespace xiyi::task {

// Marks the last of these classes whose name means "none of the others", such as 其他. A class
// with subclasses or with examples of its own is a real class, and so is one that stands alone.
// A description that only says "anything else" again does not count as examples.
void MarkCatchAll(std::vector<Label>& siblings);

}  // namespace xiyi::task
