#include "analysis/task/label_tree.h"

#include "analysis/task/catch_all.h"
#include "analysis/task/limits.h"

namespace xiyi::task {

LabelTree::Node LabelTree::Add(Node parent, std::string name, std::string description) {
  CheckLabelCount(labels_.size());
  CheckSize("a label's name", name, kMaxLabelBytes);
  by_name_.try_emplace({parent, name}, labels_.size());
  labels_.push_back({std::move(name), std::move(description)});
  parents_.push_back(parent);
  return newest();
}

std::optional<LabelTree::Node> LabelTree::Find(Node parent, const std::string& name) const {
  const auto found = by_name_.find({parent, name});
  return found == by_name_.end() ? std::nullopt : std::optional(found->second);
}

LabelTree::Node LabelTree::FindOrAdd(Node parent, const std::string& name) {
  const std::optional<Node> found = Find(parent, name);
  return found ? *found : Add(parent, name);
}

void LabelTree::Move(Node node, Node parent) {
  size_t depth = 0;
  for (Node above = parent; above != kRoot; above = parents_[above]) {
    if (above == node) return;
    CheckDepth(++depth);
  }
  parents_[node] = parent;
}

std::vector<Label> LabelTree::Build(TaskKind kind) && {
  std::vector<std::vector<Node>> children(labels_.size());
  for (Node node = 1; node < labels_.size(); ++node) children[parents_[node]].push_back(node);

  const auto gather = [&](const auto& self, Node parent, size_t depth) -> std::vector<Label> {
    std::vector<Label> siblings;
    for (const Node node : children[parent]) {
      CheckDepth(depth);
      siblings.push_back(std::move(labels_[node]));
      siblings.back().children = self(self, node, depth + 1);
    }
    if (kind == TaskKind::kClassify) MarkCatchAll(siblings);
    return siblings;
  };
  return gather(gather, kRoot, 1);
}

}  // namespace xiyi::task
