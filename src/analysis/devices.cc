#include "analysis/devices.h"

#include <array>

#include "analysis/heads/framing.h"
#include "analysis/samples.h"
#include "base/error.h"
#include "compute/gpu/module.h"

namespace xiyi::analysis {
namespace {

scheduling::Policy PolicyOf(const Config& config) {
  const bool on_cpu = gpu::CardsNamed(config.device).empty();
  const scheduling::Policy policy{config.batching,
                                  on_cpu ? config.batch_tokens : config.gpu_batch_tokens};
  scheduling::Check(policy);
  return policy;
}

// A version ends with its precision.
std::string InHalves(const std::string& version) {
  return version.substr(0, version.rfind('-')) + "-fp16";
}

}  // namespace

Devices::Devices(const Config& config)
    : policy_(PolicyOf(config)),
      isa_(kernels::ChooseIsa(config.instruction_set)),
      topology_(ReadTopology()),
      threads_(config.threads > 0 ? config.threads : topology_.UsableCores()),
      gpus_(config) {}

// A card's halves are rounded from fp32.
Config Devices::ToLoad(Config config) const {
  if (config.precision == Precision::kInt4) Invalid("int4 is only for translation");
  if (!gpus_.empty()) config.precision = Precision::kFp32;
  return config;
}

models::Model Devices::LoadModel(const Config& config) const {
  kernels::Device cpu(isa_, threads_);
  models::Model model = models::LoadModel(ToLoad(config), cpu);
  if (gpus_.empty()) return model;
  gpus_.Load(EncodersOf(model), model.packs, BuiltInSamples(model, cpu.kernels), cpu);
  model.version = InHalves(model.version);
  return model;
}

models::FineTunedModel Devices::LoadFineTunedModel(const Config& config) const {
  kernels::Device cpu(isa_, threads_);
  models::FineTunedModel model = models::LoadFineTunedModel(ToLoad(config), cpu);
  heads::CheckRoom(model);
  if (gpus_.empty()) return model;
  gpus_.Load(std::array{&model.encoder}, model.packs, BuiltInSamples(model), cpu);
  model.info.version = InHalves(model.info.version);
  return model;
}

}  // namespace xiyi::analysis
