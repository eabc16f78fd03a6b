#pragma once

#include <memory>
#include <string>
#include <vector>

#include "compute/gpu/worker.h"
#include "models/model.h"

namespace xiyi::analysis {

// The cards that a configuration names, if any.
class Gpus {
 public:
  // Throws if one is not there.
  explicit Gpus(const Config& config);

  bool empty() const { return workers_.empty(); }
  size_t size() const { return workers_.size(); }
  std::string Names() const;

  // Puts an fp32 model on every card. Throws Error(kModel) unless each agrees with `cpu` on a few
  // built-in sequences. Safe from any thread.
  void Load(models::Model& model, kernels::Device& cpu) const;

  // Creates `count` back ends, assigned to the GPUs round-robin and warmed up for the loaded model.
  std::vector<std::unique_ptr<nn::Backend>> Feeders(const models::Model& model, size_t count) const;
  // One warning for each GPU whose memory is too small for the configured batch size.
  std::vector<std::string> Warnings() const;

 private:
  const size_t batch_tokens_;
  std::vector<std::unique_ptr<gpu::Worker>> workers_;
};

}  // namespace xiyi::analysis
