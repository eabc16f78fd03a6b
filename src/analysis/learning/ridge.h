#pragma once

#include <span>
#include <vector>

#include "analysis/learning/features.h"
#include "base/call_context.h"
#include "compute/kernels/kernels.h"

namespace xiyi::learning {

// What fitting needs beside its rows.
struct Fitting {
  const kernels::Kernels& kernels;
  size_t vocabulary;
  const CallContext& context;
};

// Ridge regression from one view of a text to several targets, each less its mean. It is fitted by
// coordinate descent on the dual, so time and memory grow only linearly with the rows.
class Ridge {
 public:
  // A view is this, for the words, or else a StatePart.
  static constexpr size_t kWords = kStateParts;

  // `targets` has as many values for each row. There is at least one row.
  Ridge(size_t view, std::span<const Features* const> rows, std::span<const float> targets,
        const Fitting& fitting);

  std::vector<float> Predict(const Features& features) const;

 private:
  void AddWordProducts(const SparseVector& words, std::span<float> outputs) const;
  void Descend(std::span<const Features* const> rows, std::span<const float> targets,
               std::span<const float> centre, const CallContext& context);

  const kernels::Kernels* kernels_;
  size_t view_;
  // For words, each n-gram's weights lie together; for states, each target's.
  std::vector<float> weights_;
  std::vector<float> biases_;
};

}  // namespace xiyi::learning
