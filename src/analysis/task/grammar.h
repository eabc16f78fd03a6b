#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analysis/task/mark.h"

namespace xiyi::task {

// The marks of a description in the regular wordings of docs/tasks.md. Nothing unless the grammar
// accounts for all of it, in one way only. `description` must be valid UTF-8.
std::optional<std::vector<Mark>> MarkRegularWording(std::string_view description);

// Whether it is only a name, such as 工单分类 or "refund reason", with no instruction or question.
bool IsBareName(std::string_view description);

}  // namespace xiyi::task
