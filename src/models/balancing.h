#pragma once

#include <array>
#include <optional>
#include <vector>

#include "compute/nn/encoder.h"
#include "models/built_in_texts.h"

// Calibrates each int8 matrix's kernels::Balance on its inputs for a few built-in sentences. No
// input is ever clipped, so a very different text only loses part of the benefit.
namespace xiyi::models {

struct DenseMatrix {
  std::vector<float> weights;  // Row-major, with one row for each output.
  std::vector<float> bias;

  size_t depth() const { return weights.size() / bias.size(); }
};

// One value for each of a layer's qkv, attention_output, ffn_up and ffn_down.
template <typename T>
using PerMatrix = std::array<T, 4>;

// The tokenizer, embeddings, norms and position tables: all of a model except its matrices. These
// are the same in any precision and under any adapter.
struct CommonWeights {
  nn::Encoder encoder;
  Framer framer;
  Sentences calibration = Sentences::kChinese;
};

// `inputs` are rows of the matrix's depth.
kernels::Balance BalanceFor(const DenseMatrix& matrix, std::span<const float> inputs);

// Runs the calibration sentences through an encoder in fp32, one layer at a time to save memory.
class Balancer {
 public:
  Balancer(kernels::Device& device, const CommonWeights& common,
           const std::optional<DenseMatrix>& convolution);

  // To be called for each layer in turn. Resets the device's arena.
  PerMatrix<kernels::Balance> NextLayer(const PerMatrix<DenseMatrix>& matrices);

 private:
  kernels::Device& device_;
  nn::Encoder encoder_;
  const std::optional<DenseMatrix>& convolution_;
  std::vector<nn::Sequence> sentences_;
  size_t layer_ = 0;
  std::vector<float> state_;
};

}  // namespace xiyi::models
