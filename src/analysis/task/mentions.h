#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/task/label_tree.h"
#include "analysis/task/phrase.h"

namespace xiyi::task {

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
