#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <vector>

#include "compute/nn/encoder.h"
#include "runtime/scheduling/job.h"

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
  std::atomic<uint64_t> started = 0;
  std::atomic<double> queue_seconds = 0;
};

class PassRunner final : public scheduling::Runner {
 public:
  PassRunner(std::unique_ptr<nn::Backend> backend, size_t threads, Work& work)
      : work_(work), backend_(std::move(backend)), threads_(threads) {}

  void Run(std::span<scheduling::Step* const> batch) override;
  void Deliver(scheduling::Step& step, size_t index) override;
  size_t threads() const override { return threads_; }
  bool Lost() const override { return backend_->Lost(); }

 private:
  Work& work_;
  const std::unique_ptr<nn::Backend> backend_;
  const size_t threads_;
  std::vector<const nn::Sequence*> sequences_;
  std::vector<size_t> first_rows_;
  nn::Output output_{};
};

}  // namespace xiyi::analysis
