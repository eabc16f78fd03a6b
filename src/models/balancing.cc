#include "models/balancing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace xiyi::models {
namespace {

float Median(std::vector<float> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

float Mean(std::span<const float> values) {
  return std::accumulate(values.begin(), values.end(), 0.0F) / static_cast<float>(values.size());
}

// Each input's share of the weights' squared norm, summed over rows. Rows are normalised first,
// since each has its own scale.
std::vector<float> SharesOfInputs(const DenseMatrix& matrix) {
  std::vector<float> shares(matrix.depth());
  for (size_t at = 0; at < matrix.weights.size(); at += shares.size()) {
    const std::span<const float> row(&matrix.weights[at], shares.size());
    const float length = std::transform_reduce(row.begin(), row.end(), row.begin(), 1e-30F);
    for (size_t i = 0; i < row.size(); ++i) shares[i] += row[i] * row[i] / length;
  }
  return shares;
}

}  // namespace

// Quantisation error is proportional to the input's norm times the weights' norm. Centring shrinks
// the first, and the product is smallest when both are spread alike over the inputs.
kernels::Balance BalanceFor(const DenseMatrix& matrix, std::span<const float> inputs) {
  const auto is_finite = [](float value) { return std::isfinite(value); };
  if (!std::ranges::all_of(inputs, is_finite)) return {};
  const size_t depth = matrix.depth();
  kernels::Balance balance;
  std::vector<float> spreads;
  std::vector<float> column(inputs.size() / depth);
  for (size_t i = 0; i < depth; ++i) {
    for (size_t row = 0; row < column.size(); ++row) column[row] = inputs[row * depth + i];
    // The median, since a few outlier tokens would distort the mean.
    const float centre = balance.centres.emplace_back(Median(column));
    for (float& value : column) value = (value - centre) * (value - centre);
    spreads.push_back(Mean(column));
  }

  // A floor on the variance, since an input that is small on these sentences may be large on
  // others.
  const float least_spread = Median(spreads) / 2 + Mean(spreads) / 1000;
  const std::vector<float> shares = SharesOfInputs(matrix);
  const float least_share = Mean(shares) / 10;
  for (size_t i = 0; i < depth; ++i) {
    const float gain = std::pow((shares[i] + least_share) / (spreads[i] + least_spread), 0.25F);
    if (!std::isnormal(gain)) return {};
    balance.gains.push_back(gain);
  }
  balance.samples.assign(inputs.begin(), inputs.end());
  return balance;
}

Balancer::Balancer(kernels::Device& device, const CommonWeights& common,
                   const std::optional<DenseMatrix>& convolution)
    : device_(device),
      encoder_(common.encoder),
      convolution_(convolution),
      sentences_(BuiltInSequences(common.calibration, common.framer)) {}

PerMatrix<kernels::Balance> Balancer::NextLayer(const PerMatrix<DenseMatrix>& matrices) {
  std::vector<kernels::PackedWeights> kept;
  const auto in_fp32 = [&](const DenseMatrix& matrix) {
    kept.push_back(
        PackWeights(device_, matrix.weights, matrix.depth(), kernels::WeightFormat::kFloats, 0));
    return kept.back().View(matrix.bias.data());
  };
  nn::Layer& layer = encoder_.layers[layer_];
  layer.qkv = in_fp32(matrices[0]);
  layer.attention_output = in_fp32(matrices[1]);
  layer.ffn_up = in_fp32(matrices[2]);
  layer.ffn_down = in_fp32(matrices[3]);
  if (layer_ == 0 && encoder_.convolution && convolution_) {
    encoder_.convolution->taps = in_fp32(*convolution_);
  }

  const auto inputs = nn::TraceLayer(device_, encoder_, layer_++, sentences_, state_);
  PerMatrix<kernels::Balance> balances;
  std::ranges::transform(matrices, inputs, balances.begin(), BalanceFor);
  return balances;
}

}  // namespace xiyi::models
