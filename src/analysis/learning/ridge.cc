#include "analysis/learning/ridge.h"

#include <algorithm>
#include <numeric>
#include <random>

namespace xiyi::learning {
namespace {

// Rows have length 1 and the penalty is about 1, so each epoch about halves the error.
constexpr int kEpochs = 6;
constexpr float kWordPenalty = 0.7F;
constexpr float kStatePenalty = 1;

void AddScaled(float scale, std::span<const float> values, float* sums) {
  for (size_t i = 0; i < values.size(); ++i) sums[i] += scale * values[i];
}

}  // namespace

Ridge::Ridge(size_t view, std::span<const Features* const> rows, std::span<const float> targets,
             const Fitting& fitting)
    : kernels_(&fitting.kernels), view_(view), biases_(targets.size() / rows.size()) {
  const size_t outputs = biases_.size();
  const float share = 1 / static_cast<float>(rows.size());
  std::vector<float> means(outputs);
  std::vector<float> centre(view == kWords ? 0 : rows[0]->Part(view).size());
  for (size_t row = 0; row < rows.size(); ++row) {
    AddScaled(share, targets.subspan(row * outputs, outputs), means.data());
    if (view != kWords) AddScaled(share, rows[row]->Part(view), centre.data());
  }
  std::vector<float> centred(targets.begin(), targets.end());
  for (size_t row = 0; row < rows.size(); ++row) AddScaled(-1, means, &centred[row * outputs]);

  weights_.resize(outputs * (view == kWords ? fitting.vocabulary : centre.size()));
  Descend(rows, centred, centre, fitting.context);
  if (view == kWords) return;
  for (size_t i = 0; i < outputs; ++i) {
    biases_[i] = -kernels_->dot(centre, &weights_[i * centre.size()]);
  }
}

void Ridge::Descend(std::span<const Features* const> rows, std::span<const float> targets,
                    std::span<const float> centre, const CallContext& context) {
  const size_t outputs = biases_.size();
  const float penalty = view_ == kWords ? kWordPenalty : kStatePenalty;
  std::vector<float> duals(targets.size());
  std::vector<float> steps(outputs);
  std::vector<float> input(centre.size());
  // The change of one dual variable that makes it optimal, given the others.
  const auto step = [&](size_t at, float predicted, float squares) {
    const float change = (targets[at] - predicted - penalty * duals[at]) / (squares + penalty);
    duals[at] += change;
    return change;
  };

  std::vector<size_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed): a fit must repeat.
  for (int epoch = 0; epoch < kEpochs; ++epoch) {
    context.Check();
    std::ranges::shuffle(order, random);
    for (const size_t row : order) {
      if (view_ == kWords) {
        const SparseVector& words = rows[row]->words;
        std::ranges::fill(steps, 0.0F);
        AddWordProducts(words, steps);
        for (size_t i = 0; i < outputs; ++i) steps[i] = step(row * outputs + i, steps[i], 1);
        for (const auto [index, weight] : words) {
          AddScaled(weight, steps, &weights_[index * outputs]);
        }
        continue;
      }
      std::ranges::transform(rows[row]->Part(view_), centre, input.begin(), std::minus());
      const float squares = kernels_->dot(input, input.data());
      for (size_t i = 0; i < outputs; ++i) {
        float* own = &weights_[i * input.size()];
        AddScaled(step(row * outputs + i, kernels_->dot(input, own), squares), input, own);
      }
    }
  }
}

void Ridge::AddWordProducts(const SparseVector& words, std::span<float> outputs) const {
  for (const auto [index, weight] : words) {
    AddScaled(weight, std::span(weights_).subspan(index * outputs.size(), outputs.size()),
              outputs.data());
  }
}

std::vector<float> Ridge::Predict(const Features& features) const {
  std::vector<float> outputs = biases_;
  if (view_ == kWords) {
    AddWordProducts(features.words, outputs);
    return outputs;
  }
  const std::span<const float> input = features.Part(view_);
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i] += kernels_->dot(input, &weights_[i * input.size()]);
  }
  return outputs;
}

}  // namespace xiyi::learning
