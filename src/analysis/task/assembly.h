#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/task/mark.h"
#include "xiyi/task.h"

namespace xiyi::task {

// A question whose labels are not yet validated.
struct Draft {
  std::string name;
  TaskKind kind;
  bool multi;
  std::vector<Label> labels;
};

// The questions that a description's marks ask, in the order in which they begin. All fields form
// one. Marks of other jobs are passed over. Throws Error if there is none, or one has a lone class.
std::vector<Draft> Assemble(std::string_view description, std::span<const Mark> marks);

}  // namespace xiyi::task
