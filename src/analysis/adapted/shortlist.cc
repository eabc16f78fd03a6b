#include "analysis/adapted/shortlist.h"

#include <algorithm>

namespace xiyi::analysis::adapted {
namespace {

// A class fits if it would beat a catch-all.
constexpr float kFittingLogit = 0;
// The best parent of a whole text is not always the best of a window.
constexpr size_t kFewestParents = 3;

}  // namespace

Shortlist::Shortlist(const learning::ClassTree& tree, size_t size, size_t top)
    : tree_(tree), size_(size > 0 ? std::max(size, top) : tree.classes.size()), top_(top) {}

// A second round reads the text again, which is worth it only if many classes may be spared.
bool Shortlist::Saves() const { return 2 * tree_.classes.size() > 3 * size_; }

std::vector<size_t> Shortlist::Next(std::span<const float> evidence,
                                    const WindowLogits& logits) const {
  std::vector<size_t> next;
  AddUnread(0, evidence, logits, next);
  std::ranges::sort(next);
  return next;
}

void Shortlist::AddUnread(size_t group, std::span<const float> evidence, const WindowLogits& logits,
                          std::vector<size_t>& next) const {
  std::vector<size_t> read;
  std::vector<size_t> unread;
  for (const size_t i : tree_.groups[group].classes) {
    if (!tree_.classes[i].label->catch_all) (logits[i] ? read : unread).push_back(i);
  }
  // Grades have no evidence to go by.
  const bool ranked = std::ranges::all_of(
      unread, [&](size_t i) { return tree_.classes[i].label->subject.empty(); });
  if (read.empty() && ranked && 2 * unread.size() > 3 * size_) {
    std::ranges::stable_sort(unread, std::greater(), [&](size_t i) { return evidence[i]; });
    unread.resize(size_);
  }
  std::ranges::stable_sort(read, std::greater(), [&](size_t i) { return logits[i]; });
  if (!unread.empty() && (read.empty() || logits[read.front()] < kFittingLogit)) {
    next.insert(next.end(), unread.begin(), unread.end());
    return;
  }
  read.resize(std::min(read.size(), std::max(kFewestParents, top_)));
  std::ranges::copy_if(tree_.groups[group].classes, std::back_inserter(read),
                       [&](size_t i) { return tree_.classes[i].label->catch_all; });
  for (const size_t i : read) {
    const size_t children = tree_.classes[i].children;
    if (children != learning::ClassTree::kNone) AddUnread(children, evidence, logits, next);
  }
}

void Shortlist::Complete(WindowLogits& logits) const {
  for (const learning::ClassTree::Siblings& group : tree_.groups) {
    std::optional<float> least;
    for (const size_t i : group.classes) {
      if (logits[i] && (!least || logits[i] < least)) least = logits[i];
    }
    for (const size_t i : group.classes) {
      if (!logits[i] && !tree_.classes[i].label->catch_all) logits[i] = least;
    }
  }
}

}  // namespace xiyi::analysis::adapted
