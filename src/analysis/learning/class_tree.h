#pragma once

#include <string>
#include <vector>

#include "xiyi/task.h"

namespace xiyi::learning {

// A task's classes, numbered with each before its subclasses. It borrows the task's labels.
struct ClassTree {
  static constexpr size_t kNone = SIZE_MAX;

  // Classes with one parent, among which a choice is made.
  struct Siblings {
    size_t parent;
    // Whether each is judged by itself. A lone class is, since its softmax would always be 1.
    bool independent;
    std::vector<size_t> classes{};
  };
  struct Class {
    const Label* label;
    size_t parent;
    size_t group;             // The siblings that it is among.
    size_t children = kNone;  // Its subclasses' group, if it has any.
  };

  ClassTree(const Task& task, bool multi) { Add(task.labels(), kNone, multi); }

  // As in "售后>退货".
  std::string PathOf(size_t index) const {
    const Class& one = classes[index];
    return one.parent == kNone ? one.label->name : PathOf(one.parent) + '>' + one.label->name;
  }

  std::vector<Class> classes;
  std::vector<Siblings> groups;  // The top level is first.

 private:
  void Add(const std::vector<Label>& labels, size_t parent, bool multi) {
    const size_t group = groups.size();
    groups.push_back({parent, multi || labels.size() == 1});
    if (parent != kNone) classes[parent].children = group;
    for (const Label& label : labels) {
      groups[group].classes.push_back(classes.size());
      classes.push_back({&label, parent, group});
      if (!label.children.empty()) Add(label.children, classes.size() - 1, multi);
    }
  }
};

}  // namespace xiyi::learning
