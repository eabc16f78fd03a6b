#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "analysis/samples.h"
#include "compute/gpu/worker.h"
#include "models/pack.h"

namespace xiyi::analysis {

// The cards that a configuration names, if any.
class Gpus {
 public:
  // Throws if one is not there.
  explicit Gpus(const Config& config);

  bool empty() const { return workers_.empty(); }
  size_t size() const { return workers_.size(); }
  std::string Names() const;

  // Puts fp32 encoders, whose weights lie in `packs`, on every card. Throws Error(kModel) unless
  // each agrees with `cpu` on the samples. Safe from any thread.
  void Load(std::span<nn::Encoder* const> encoders, std::span<const models::Pack> packs,
            std::span<const Sample> samples, kernels::Device& cpu) const;

  // Creates `count` back ends, assigned to the GPUs round-robin and warmed up for loaded encoders.
  std::vector<std::unique_ptr<nn::Backend>> Feeders(std::span<const nn::Encoder* const> encoders,
                                                    size_t count) const;
  // One warning for each GPU whose memory is too small for the configured batch size.
  std::vector<std::string> Warnings() const;

 private:
  const size_t batch_tokens_;
  std::vector<std::unique_ptr<gpu::Worker>> workers_;
};

}  // namespace xiyi::analysis
