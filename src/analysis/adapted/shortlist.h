#pragma once

#include <span>
#include <vector>

#include "analysis/learning/class_tree.h"
#include "analysis/query.h"

namespace xiyi::analysis::adapted {

// Chooses which of many exclusive classes the network reads, a round at a time. Of a large group it
// reads those whose names match the text best, and the rest only if none of those fits. It reads
// subclasses only under the likeliest parents.
class Shortlist {
 public:
  // `size` classes of a group are read first, and the caller wants the `top` best.
  Shortlist(const learning::ClassTree& tree, size_t size, size_t top);

  // Whether it would ever leave a class out.
  bool Saves() const;

  // The classes to read next, or none. `evidence` is that of their names.
  std::vector<size_t> Next(std::span<const float> evidence, const WindowLogits& logits) const;

  // Gives the unread classes of a group the least logit of those that were read.
  void Complete(WindowLogits& logits) const;

 private:
  void AddUnread(size_t group, std::span<const float> evidence, const WindowLogits& logits,
                 std::vector<size_t>& next) const;

  const learning::ClassTree& tree_;
  size_t size_;
  size_t top_;
};

}  // namespace xiyi::analysis::adapted
