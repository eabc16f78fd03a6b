#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "analysis/task/phrase.h"
#include "xiyi/task.h"

namespace xiyi::task {

// Labels as a reader finds them: in any order, and addressed by number. Throws Error at the limits.
class LabelTree {
 public:
  using Node = size_t;
  static constexpr Node kRoot = 0;

  // Nodes are numbered in the order of adding, from 1.
  Node Add(Node parent, std::string name, std::string description = {});
  // By the parent and the name that the node was added with.
  std::optional<Node> Find(Node parent, const std::string& name) const;
  Node FindOrAdd(Node parent, const std::string& name);
  // Does nothing if `parent` is `node` or lies under it.
  void Move(Node node, Node parent);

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

// Marks the last of these classes whose name means "none of the others", such as 其他. A class
// with subclasses or with examples of its own is a real class, and so is one that stands alone.
// A description that only says "anything else" again does not count as examples.
void MarkCatchAll(std::vector<Label>& siblings);

// Finds the label that a later phrase refers back to, as "每个订单" does to "所有订单".
class Mentions {
 public:
  using Node = LabelTree::Node;

  void Add(Node node, const std::string& name);
  std::optional<Node> FindExact(const std::string& name) const;
  // Also where one name is a part of the other.
  std::optional<Node> FindSimilar(const std::string& name) const;

 private:
  std::vector<std::pair<std::string, Node>> recent_;
};

}  // namespace xiyi::task
