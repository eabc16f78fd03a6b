#pragma once

#include <functional>
#include <utility>

#include "compute/nn/encoder.h"
#include "runtime/scheduling/job.h"

namespace xiyi::analysis {

// One sequence to encode, and what to do with its rows.
struct Pass final : scheduling::Step {
  using Decode = std::function<void(const nn::Sequence& sequence, nn::Output output)>;

  Pass(const nn::Encoder* weights, nn::Sequence tokens, Decode decoder)
      : encoder(weights), sequence(std::move(tokens)), decode(std::move(decoder)) {}

  size_t Cost() const override { return sequence.size(); }
  bool Joins(const Step& first) const override {
    return encoder == static_cast<const Pass&>(first).encoder;
  }

  const nn::Encoder* encoder;
  nn::Sequence sequence;
  // Runs on the worker. A job's passes are decoded in the order in which it yielded them.
  Decode decode;
};

}  // namespace xiyi::analysis
