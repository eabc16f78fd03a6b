#pragma once

#include <span>
#include <vector>

#include "compute/nn/encoder.h"
#include "models/pack.h"
#include "models/pretrained_tokenizer.h"
#include "xiyi/predictor.h"

// A user's own BERT-like model, with the head that it was trained with.
namespace xiyi::models {

// activation(weights · input + bias), with a row of weights for each output. Its input's width is a
// multiple of 16.
struct Projection {
  std::span<const float> weights;
  std::span<const float> bias;
  bool tanh = false;
};

// How sentence-transformers makes one vector of a text's states.
enum class Pooling { kFirst, kMax, kMean, kMeanOverRoot, kWeightedMean, kLast };

// The encoder's rows of output are, by the model's kind:
// - for a sequence classifier, what `projections` turn into logits. Only the first token's is read;
// - for a token classifier, a logit for each label and then padding;
// - for an embedder, the last states. Each of `poolings` makes a vector of them, and those, side by
//   side, go through `projections`.
// A sequence's positions count from 0.
struct FineTunedModel {
  ModelInfo info;
  PretrainedTokenizer tokenizer;
  nn::Encoder encoder;
  std::vector<Projection> projections{};
  std::vector<Pooling> poolings{};
  // If not, a prompt's tokens and those before them are left out of the pooling.
  bool pools_prompt = true;
  std::vector<Pack> packs{};  // Own the memory that the rest points into.
};

// Maps the model that `config` names, after downloading and packing it on `device` if need be.
FineTunedModel LoadFineTunedModel(const Config& config, kernels::Device& device);

// Whether `config` names the default model, RexUniNLU or an adapter's base, which LoadModel loads.
bool TakesTasks(const Config& config);

}  // namespace xiyi::models
