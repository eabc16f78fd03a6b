#pragma once

#include <span>
#include <string>

#include "analysis/gpus.h"
#include "base/topology.h"
#include "models/fine_tuned_model.h"
#include "models/model.h"
#include "runtime/scheduling/queue.h"

namespace xiyi::analysis {

// The cores and cards that a configuration names, and how a model gets onto them.
class Devices {
 public:
  // The settings must be within their ranges. Throws if they cannot be met, before any download.
  explicit Devices(const Config& config);

  // Both are safe from any thread. Packing takes all the threads, however they are shared out
  // later.
  models::Model LoadModel(const Config& config) const;
  models::FineTunedModel LoadFineTunedModel(const Config& config) const;

  const scheduling::Policy& policy() const { return policy_; }
  kernels::Isa isa() const { return isa_; }
  const kernels::Kernels& kernels() const { return kernels::KernelsFor(isa_); }
  const Topology& topology() const { return topology_; }
  size_t threads() const { return threads_; }
  const Gpus& gpus() const { return gpus_; }

 private:
  Config ToLoad(Config config) const;

  const scheduling::Policy policy_;
  const kernels::Isa isa_;
  const Topology topology_;
  const size_t threads_;
  const Gpus gpus_;
};

// A Model may be const or not, and its encoders are the same.
template <typename Model>
auto EncodersOf(Model& model) {
  if (auto* adapted = std::get_if<models::AdaptedModel>(&model.weights)) {
    return std::vector{&adapted->extractor, &adapted->classifier};
  }
  return std::vector{&std::get<models::RexModel>(model.weights).encoder};
}

}  // namespace xiyi::analysis
