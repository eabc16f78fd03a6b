#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "models/packed_tokenizer.h"
#include "nn/encoder.h"

// Chooses each int8 matrix's kernels::Balance from what it meets on a few built-in sentences.
// No input is ever clipped, so a text unlike them only loses some of the gain.
namespace xiyi::models {

struct DenseMatrix {
  std::vector<float> weights;  // Row-major, with a row for each of the bias.
  std::vector<float> bias;

  size_t depth() const { return weights.size() / bias.size(); }
};

// A layer's qkv, attention_output, expand and contract.
template <typename T>
using PerMatrix = std::array<T, 4>;

// All of a model but its matrices, which is the same in any precision and under any adapter.
struct CommonWeights {
  nn::Encoder encoder;
  SpecialTokens special;
  std::function<std::vector<text::Token>(std::string_view)> tokenize;
};

// `inputs` are rows of the matrix's depth.
kernels::Balance BalanceFor(const DenseMatrix& matrix, std::span<const float> inputs);

// Takes the sentences through an encoder in fp32, a layer at a time so as to hold little memory.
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
