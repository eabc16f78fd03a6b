#pragma once

#include <span>
#include <vector>

#include "analysis/learning/features.h"
#include "compute/kernels/kernels.h"

// Choosing and grouping texts by how alike they are. Time and memory grow with the square of their
// number, so callers sample them.
namespace xiyi::learning {

class Similarities {
 public:
  // Texts without states are compared by their words alone.
  Similarities(std::span<const Features> texts, size_t vocabulary, const kernels::Kernels& kernels);

  size_t size() const { return size_; }
  std::span<const float> operator[](size_t text) const {
    return std::span(values_).subspan(text * size_, size_);
  }

 private:
  size_t size_;
  std::vector<float> values_;
};

// Facility location, solved greedily: each pick most raises the weighted sum of every text's
// similarity to its nearest labelled one. `covered` is that similarity before any pick. The picks
// come best first, so any first part of them is a good choice too.
std::vector<size_t> PickRepresentatives(const Similarities& similarities,
                                        std::span<const float> weights, std::vector<float> covered,
                                        size_t count);

// Average linkage among `texts`, until no two groups are more alike than their usual pair by much.
// The largest group comes first, and in each the most typical text. Groups under three are dropped.
std::vector<std::vector<size_t>> Cluster(const Similarities& similarities,
                                         std::span<const size_t> texts);

}  // namespace xiyi::learning
