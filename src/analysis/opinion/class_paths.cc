#include "analysis/opinion/class_paths.h"

namespace xiyi::opinion {
namespace {

void AddPaths(const std::vector<Label>& siblings, const ClassPath& parent, const Task& task,
              std::vector<ClassPath>& paths) {
  for (const Label& label : siblings) {
    ClassPath path = parent;
    if (!path.labels.empty()) path.name += '>';
    path.name += label.name;
    path.labels.push_back(&label);
    path.complete = !AreExclusive(label.children, task);
    paths.push_back(path);
    AddPaths(label.children, path, task, paths);
  }
}

}  // namespace

std::vector<ClassPath> ClassPathsOf(const Task& task) {
  std::vector<ClassPath> paths;
  AddPaths(task.labels(), {}, task, paths);
  return paths;
}

}  // namespace xiyi::opinion
