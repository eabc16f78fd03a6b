#pragma once

#include <string_view>
#include <vector>

#include "xiyi/task.h"

namespace xiyi::task {

// If the classes are bare grades or numbers, and the description says what is graded, makes that
// their subject. The catch-all gets none.
void SetSubject(std::string_view description, std::vector<Label>& classes);

}  // namespace xiyi::task
