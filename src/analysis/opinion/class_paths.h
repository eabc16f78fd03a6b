#pragma once

#include <string>
#include <vector>

#include "xiyi/task.h"

namespace xiyi::opinion {

// Whether a text has exactly one of these classes. Otherwise each is judged by itself.
inline bool AreExclusive(const std::vector<Label>& siblings, const Task& task) {
  return !task.multi() && siblings.size() > 1;
}

struct ClassPath {
  std::string name;                  // Such as "售后>退货".
  std::vector<const Label*> labels;  // Into the task, from its top level down.
  // Whether an answer may end here. It may not above subclasses of which one must be chosen.
  bool complete = true;
};

// Each class of a task, before its subclasses.
std::vector<ClassPath> ClassPathsOf(const Task& task);

}  // namespace xiyi::opinion
