#pragma once

#include <span>

#include "nn/encoder.h"

namespace xiyi::nn {

// What one thread runs encoders on.
class Backend {
 public:
  virtual ~Backend() = default;

  // As nn::Encode. The rows are valid until the next call.
  virtual Output Encode(const Encoder& encoder, std::span<const Sequence* const> batch) = 0;
  // Whether it will never work again. Any thread may ask.
  virtual bool Lost() const { return false; }
};

// Its caller's thread is the first to touch its memory, which so lies on that thread's NUMA node.
class CpuBackend final : public Backend {
 public:
  CpuBackend(kernels::Isa isa, size_t threads, std::span<const Core> cores = {})
      : device_(isa, threads, cores) {}

  size_t threads() const { return device_.pool.size(); }

  Output Encode(const Encoder& encoder, std::span<const Sequence* const> batch) override {
    return nn::Encode(device_, encoder, batch, label_states_);
  }

 private:
  kernels::Device device_;
  LabelStates label_states_;
};

}  // namespace xiyi::nn
