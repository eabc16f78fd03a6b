#pragma once

#include <vector>

#include "analysis/task/phrase.h"
#include "xiyi/task.h"

namespace xiyi::task {

// Reads classes written in prose, from the first of them on, with the sentences that explain or
// divide them. With `two_levels`, what would be a class's examples are its subclasses.
std::vector<Label> ReadClasses(const Phrase& list, bool two_levels);

}  // namespace xiyi::task
