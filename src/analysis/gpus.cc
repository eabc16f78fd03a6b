#include "analysis/gpus.h"

#include <cmath>
#include <functional>

#include "base/error.h"
#include "compute/gpu/module.h"

namespace xiyi::analysis {
namespace {

// The largest relative L2 error allowed between the GPU's output and the CPU's. fp16 gives a tenth
// of this or less, and a faulty kernel many times as much.
constexpr double kTolerance = 0.02;

// Identifies weights by pack name and offset. Packs are named by content, so models that differ
// only in their adapter share the base weights on a GPU.
std::string WeightsKey(std::span<const models::Pack> packs, const void* weights) {
  const auto* address = static_cast<const char*>(weights);
  for (const models::Pack& pack : packs) {
    const std::string_view bytes = pack.file().bytes();
    if (std::less()(address, bytes.begin()) || !std::less()(address, bytes.end())) continue;
    return Formatted("{}:{}", pack.file().path().filename().string(), address - bytes.begin());
  }
  Fail(ErrorCode::kInternal, "some of the model's weights are in none of its files");
}

double Disagreement(nn::Output actual, nn::Output expected, size_t rows) {
  double error = 0;
  double length = 0;
  for (size_t i = 0; i < rows * expected.width; ++i) {
    error += std::pow(actual.first[i] - expected.first[i], 2);
    length += std::pow(expected.first[i], 2);
  }
  return error == 0 ? 0 : std::sqrt(error / length);
}

void Compare(const Sample& sample, nn::Output expected, gpu::Feeder& feeder,
             const std::string& card) {
  const auto refuse = [&](const std::string& how) {
    Fail(ErrorCode::kModel,
         "{} is not used, since it disagrees with the CPU on a built-in text: {}. Either these "
         "weights do not suit half precision, or the card or its driver is faulty",
         card, how);
  };
  nn::Output actual{};
  try {
    actual = feeder.Encode(*sample.encoder, std::array{&sample.sequence});
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kModel) throw;
    refuse("its results are not numbers");
  }
  const double share = Disagreement(actual, expected, sample.sequence.outputs.size());
  if (!(share <= kTolerance)) refuse(Formatted("its results differ by {:.1f}%", 100 * share));
}

}  // namespace

Gpus::Gpus(const Config& config) : batch_tokens_(config.gpu_batch_tokens) {
  const std::vector<int> cards = gpu::CardsNamed(config.device);
  if (!cards.empty() && config.precision == Precision::kFp32) {
    Invalid("a GPU computes in half precision; fp32 needs the CPU");
  }
  for (const int card : cards) {
    workers_.push_back(std::make_unique<gpu::Worker>(gpu::OpenDevice(card), batch_tokens_));
  }
}

std::string Gpus::Names() const {
  std::string names;
  for (const auto& worker : workers_)
    names += (names.empty() ? "" : ", ") + worker->device().name();
  return names;
}

void Gpus::Load(std::span<nn::Encoder* const> encoders, std::span<const models::Pack> packs,
                std::span<const Sample> samples, kernels::Device& cpu) const {
  std::vector<std::unique_ptr<gpu::Feeder>> feeders;
  for (const auto& worker : workers_) {
    for (nn::Encoder* encoder : encoders) {
      worker->Load(*encoder, std::bind_front(WeightsKey, packs));
    }
    feeders.push_back(std::make_unique<gpu::Feeder>(*worker));
  }
  nn::LabelStates labels;
  for (const Sample& sample : samples) {
    const nn::Output expected =
        nn::Encode(cpu, *sample.encoder, std::array{&sample.sequence}, labels);
    for (size_t i = 0; i < size(); ++i) {
      Compare(sample, expected, *feeders[i], workers_[i]->device().name());
    }
  }
  for (const models::Pack& pack : packs) pack.file().Evict();
}

std::vector<std::unique_ptr<nn::Backend>> Gpus::Feeders(
    std::span<const nn::Encoder* const> encoders, size_t count) const {
  std::vector<std::unique_ptr<nn::Backend>> feeders;
  while (feeders.size() < count) {
    auto feeder = std::make_unique<gpu::Feeder>(*workers_[feeders.size() % size()]);
    for (const nn::Encoder* encoder : encoders) feeder->Prepare(*encoder);
    feeders.push_back(std::move(feeder));
  }
  return feeders;
}

std::vector<std::string> Gpus::Warnings() const {
  std::vector<std::string> warnings;
  for (const auto& worker : workers_) {
    if (worker->batch_tokens() == batch_tokens_) continue;
    warnings.push_back(Formatted("{} has memory for batches of only {} tokens, not {}",
                                 worker->device().name(), worker->batch_tokens(), batch_tokens_));
  }
  return warnings;
}

}  // namespace xiyi::analysis
