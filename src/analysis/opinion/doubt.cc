#include "analysis/opinion/doubt.h"

#include <algorithm>

#include "analysis/opinion/class_paths.h"

namespace xiyi::opinion {
namespace {

constexpr float kEven = 0.5F;
// Below it, a text has so many candidate spans that the probe would be slow.
constexpr float kFaintestNearMiss = 0.05F;

bool HasLoneClass(const std::vector<Label>& siblings) {
  return siblings.size() == 1 || std::ranges::any_of(siblings, HasLoneClass, &Label::children);
}

}  // namespace

Doubt::Doubt(const Task& task, const Options& options)
    : task_(task),
      ask_below_(options.ask_below.value_or(0)),
      threshold_(options.threshold),
      top_(options.top),
      near_miss_(std::max(1 - ask_below_, kFaintestNearMiss)) {
  const bool classes = task.kind() == TaskKind::kClassify;
  if (classes && !task.multi() && !HasLoneClass(task.labels())) {
    if (threshold_) probe_threshold_ = std::min(*threshold_, ask_below_);
    return;
  }
  float least = std::min(threshold_.value_or(kEven), near_miss_);
  // A threshold judges whole paths, and must keep each subclass that a sure class has without it.
  const auto is_parent = [](const Label& label) { return !label.children.empty(); };
  if (classes && std::ranges::any_of(task.labels(), is_parent)) {
    least = std::min(least, ask_below_ * kEven);
  }
  probe_threshold_ = least;
}

bool Doubt::IsDoubtful(std::span<const ExtractionResult> probe) const {
  return IsDoubtful(probe, task_.labels(), ExtractionResult::kNoParent, 1);
}

bool Doubt::IsDoubtful(std::span<const ExtractionResult> probe, const std::vector<Label>& siblings,
                       int parent, float of_parent) const {
  if (siblings.empty()) return false;
  const bool classes = task_.kind() == TaskKind::kClassify;
  const bool exclusive = classes && AreExclusive(siblings, task_);
  // A result's descendants come right after it.
  for (int i = parent + 1; i < std::ssize(probe) && probe[i].parent >= parent; ++i) {
    const ExtractionResult& result = probe[i];
    if (result.parent != parent) continue;
    const float confidence = result.confidence * (classes ? of_parent : 1);
    if (confidence < ask_below_) {
      const bool shown = threshold_ ? confidence >= *threshold_ : result.confidence >= kEven;
      if (exclusive || shown || confidence >= near_miss_) return true;
      continue;
    }
    const auto label = std::ranges::find(siblings, result.type, &Label::name);
    if (IsDoubtful(probe, label->children, i, confidence)) return true;
    if (exclusive) return false;
  }
  return exclusive;
}

bool Doubt::IsAnswer(std::span<const ExtractionResult> probe) const {
  if (probe_threshold_ == threshold_) return true;
  const bool classes = task_.kind() == TaskKind::kClassify;
  // Without a threshold, runners-up are shown however faint they are.
  if (classes && !task_.multi() && !threshold_ && top_ > 1) return false;
  std::vector<float> paths;
  paths.reserve(probe.size());
  for (const ExtractionResult& result : probe) {
    const bool subclass = classes && result.parent != ExtractionResult::kNoParent;
    paths.push_back(result.confidence * (subclass ? paths[result.parent] : 1));
    if (paths.back() < threshold_.value_or(kEven)) return false;
  }
  return true;
}

}  // namespace xiyi::opinion
