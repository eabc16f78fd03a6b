#include "analysis/task/label_tree.h"

#include "analysis/task/catch_all.h"
#include "analysis/task/limits.h"

namespace xiyi::task {

LabelTree::Node LabelTree::FindOrAdd(Node parent, const std::string& name) {
  CheckSize("a label's name", name, kMaxLabelBytes);
  const auto [entry, added] = by_name_.try_emplace({parent, name}, labels_.size());
  if (added) {
    CheckLabelCount(labels_.size());
    labels_.push_back({name});
    parents_.push_back(parent);
  }
  return entry->second;
}

void LabelTree::Rename(Node node, const std::string& name) {
  by_name_.erase({parents_[node], labels_[node].name});
  by_name_.try_emplace({parents_[node], name}, node);
  labels_[node].name = name;
}

void LabelTree::Describe(Node node, std::string_view words) {
  std::string& description = labels_[node].description;
  if (words.empty() || words == description) return;
  if (!description.empty()) description += "、";
  description += words;
  CheckSize("a label's description", description, kMaxLabelBytes);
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
