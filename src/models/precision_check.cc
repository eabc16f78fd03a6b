#include "models/precision_check.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/packed_encoder.h"

namespace xiyi::models {
namespace {

// The most that int8 may add to the last states, as a share of their variance over tokens. The
// default model's is 0.0017, and it keeps just over 99% of its answers. BERTs' are about 0.0006.
constexpr double kTolerableError = 0.0025;

nn::Encoder WithoutHead(nn::Encoder encoder) {
  encoder.head = {};
  encoder.separate_layers = 0;
  return encoder;
}

// Measures encoders against one.
class StateError {
 public:
  StateError(const nn::Encoder& exact, std::vector<nn::Sequence> sentences, kernels::Device& device)
      : device_(device), sentences_(std::move(sentences)) {
    for (const nn::Sequence& sentence : sentences_) {
      batch_.push_back(&sentence);
      tokens_ += sentence.size();
    }
    const std::span<const float> states = States(exact);
    expected_.assign(states.begin(), states.end());
    // Some models' states lie close together, far from 0, so their length says little.
    std::vector<double> means(exact.width);
    for (size_t i = 0; i < states.size(); ++i)
      means[i % means.size()] += states[i] / static_cast<double>(tokens_);
    for (size_t i = 0; i < states.size(); ++i)
      variance_ += std::pow(states[i] - means[i % means.size()], 2);
  }

  // Infinite if the states are not numbers.
  double Of(const nn::Encoder& encoder) {
    const std::span<const float> states = States(encoder);
    double error = 0;
    for (size_t i = 0; i < states.size(); ++i) error += std::pow(states[i] - expected_[i], 2);
    if (error == 0) return 0;
    return std::isnan(error / variance_) ? INFINITY : error / variance_;
  }

 private:
  std::span<const float> States(const nn::Encoder& encoder) {
    return {nn::Encode(device_, encoder, batch_, labels_).first, tokens_ * encoder.width};
  }

  kernels::Device& device_;
  const std::vector<nn::Sequence> sentences_;
  std::vector<const nn::Sequence*> batch_;
  nn::LabelStates labels_;
  size_t tokens_ = 0;
  std::vector<float> expected_;
  double variance_ = 0;
};

// One of an encoder's matrices, and the error that it causes by itself for each of its weights.
struct Suspect {
  std::string name;
  std::function<kernels::Matrix&(nn::Encoder&)> in;
  double error = 0;
};

std::vector<Suspect> SuspectsOf(const EncoderPair& encoders) {
  std::vector<Suspect> suspects;
  for (size_t layer = 0; layer < encoders.int8.layers.size(); ++layer) {
    for (const LayerMatrix& matrix : kLayerMatrices) {
      suspects.push_back({LayerName(encoders.variant, layer) + matrix.name,
                          [layer, member = matrix.member](nn::Encoder& encoder) -> auto& {
                            return encoder.layers[layer].*member;
                          }});
    }
  }
  if (encoders.int8.convolution) {
    suspects.push_back({encoders.variant + "convolution", [](nn::Encoder& encoder) -> auto& {
                          return encoder.convolution.value().taps;
                        }});
  }
  return suspects;
}

void WriteFp32(const std::string& name, const kernels::Matrix& matrix, PackWriter& writer) {
  const size_t bytes = matrix.columns * matrix.depth * sizeof(float);
  WriteMatrix(writer, name,
              {kernels::WeightFormat::kFloats,
               matrix.columns,
               matrix.depth,
               0,
               {matrix.strips, matrix.strips + bytes},
               {},
               {}},
              {matrix.bias, matrix.columns});
}

}  // namespace

void PackPreciseMatrices(const EncoderPair& encoders, const CommonWeights& common,
                         kernels::Device& device, const ProgressCallback& progress,
                         PackWriter& writer) {
  nn::Encoder exact = WithoutHead(encoders.fp32);
  nn::Encoder mixed = WithoutHead(encoders.int8);
  StateError error(exact, BuiltInSequences(Sentences::kCheck, common.framer), device);
  if (error.Of(mixed) <= kTolerableError) return;

  std::vector<Suspect> suspects = SuspectsOf(encoders);
  for (size_t i = 0; i <= suspects.size(); ++i) {
    if (progress) progress("finding where int8 is too coarse", i, suspects.size());
    if (i == suspects.size()) break;
    nn::Encoder alone = exact;
    const kernels::Matrix& matrix = suspects[i].in(alone) = suspects[i].in(mixed);
    suspects[i].error = error.Of(alone) / static_cast<double>(matrix.columns * matrix.depth);
  }
  std::ranges::stable_sort(suspects, std::greater(), &Suspect::error);
  for (const Suspect& suspect : suspects) {
    WriteFp32(suspect.name, suspect.in(mixed) = suspect.in(exact), writer);
    if (error.Of(mixed) <= kTolerableError) break;
  }
}

}  // namespace xiyi::models
