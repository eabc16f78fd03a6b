#include "analysis/task/label_tree.h"

#include <algorithm>
#include <ranges>

#include "analysis/task/limits.h"
#include "analysis/task/words/classification.h"

namespace xiyi::task {
namespace {

// Labels from a schema are any strings, and are not yet validated.
bool Says(std::string_view written, bool (Phrase::*test)(const Pattern&) const,
          const Pattern& pattern) {
  return text::IsValidUtf8(written) && (Phrase(written, Syntax::kName).*test)(pattern);
}

bool IsCatchAll(const Label& label) {
  if (!label.children.empty()) return false;
  if (Says(label.description, &Phrase::Is, words::kCatchAll) ||
      Says(label.description, &Phrase::Is, words::kNoFit)) {
    return true;
  }
  return Says(label.name, &Phrase::Is, words::kCatchAll) &&
         (label.description.empty() || Says(label.description, &Phrase::Has, words::kAnythingElse));
}

// Nobody refers further back, and the bound keeps a long description linear.
constexpr size_t kRemembered = 64;

// The same for a name's singular and plural.
std::string Stem(const std::string& name) {
  std::string stem(Phrase(name, Syntax::kName).key());
  if (stem == "people") return "person";
  for (const std::string_view ending : {"ies", "es", "s", "e", "y"}) {
    if (stem.size() > ending.size() + 2 && stem.ends_with(ending) && !stem.ends_with("ss")) {
      stem.resize(stem.size() - ending.size());
      break;
    }
  }
  return stem;
}

}  // namespace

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

void MarkCatchAll(std::vector<Label>& siblings) {
  if (siblings.size() < 2 || std::ranges::any_of(siblings, &Label::catch_all)) return;
  const auto backwards = std::views::reverse(siblings);
  const auto last = std::ranges::find_if(backwards, IsCatchAll);
  if (last != backwards.end()) last->catch_all = true;
}

void Mentions::Add(Node node, const std::string& name) {
  if (recent_.size() == kRemembered) recent_.erase(recent_.begin());
  recent_.emplace_back(Stem(name), node);
}

std::optional<Mentions::Node> Mentions::FindExact(const std::string& name) const {
  const auto found = std::ranges::find(recent_, Stem(name), &std::pair<std::string, Node>::first);
  return found == recent_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Mentions::Node> Mentions::FindSimilar(const std::string& name) const {
  if (const auto exact = FindExact(name)) return exact;
  const std::string stem = Stem(name);
  for (const auto& [known, node] : recent_) {
    if (known.starts_with(stem) || known.ends_with(stem) || stem.ends_with(known)) return node;
  }
  return std::nullopt;
}

}  // namespace xiyi::task
