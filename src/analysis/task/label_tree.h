#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "xiyi/task.h"

namespace xiyi::task {

// Labels as a reader finds them: in any order, and addressed by number. Throws Error at the limits.
class LabelTree {
 public:
  using Node = size_t;
  static constexpr Node kRoot = 0;

  // Nodes are numbered in the order of adding, from 1.
  Node FindOrAdd(Node parent, const std::string& name);
  Node ParentOf(Node node) const { return parents_[node]; }
  // Its former name is then free for another label.
  void Rename(Node node, const std::string& name);
  // Adds to the label's description.
  void Describe(Node node, std::string_view words);

  // The label's children are filled in by Build().
  Label& operator[](Node node) { return labels_[node]; }
  const Label& operator[](Node node) const { return labels_[node]; }
  Node newest() const { return labels_.size() - 1; }
  bool empty() const { return newest() == kRoot; }

  // Marks the catch-all classes of a classification.
  std::vector<Label> Build(TaskKind kind) &&;

 private:
  std::vector<Label> labels_{1};
  std::vector<Node> parents_{kRoot};
  std::map<std::pair<Node, std::string>, Node> by_name_;
};

}  // namespace xiyi::task
