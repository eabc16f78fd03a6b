#pragma once

#include <atomic>
#include <functional>
#include <vector>

#include "nn/encoder.h"
#include "scheduling/job.h"
#include "scheduling/placement.h"

// The encoder, as the batcher sees it.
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

// Of all of an engine's runners together.
struct Work {
  size_t threads = 0;
  std::atomic<uint64_t> batches = 0;
  std::atomic<uint64_t> tokens = 0;
  std::atomic<double> seconds = 0;
};

// Its worker's thread is the first to touch its memory, which so lies on that thread's NUMA node.
class PassRunner final : public scheduling::Runner {
 public:
  PassRunner(kernels::Isa isa, const scheduling::Place& place, Work& work);

  void Run(std::span<scheduling::Step* const> batch) override;
  void Deliver(scheduling::Step& step, size_t index) override;

 private:
  Work& work_;
  kernels::Device device_;
  nn::LabelStates label_states_;
  std::vector<const nn::Sequence*> sequences_;
  std::vector<size_t> first_rows_;
  nn::Output output_{};
};

}  // namespace xiyi::analysis
