#include "compute/kernels/rounding.h"

#include <algorithm>
#include <cmath>

#include "base/arena.h"

namespace xiyi::kernels {
namespace {

// GPTQ's damping: how much a weight's own error counts against its effect on the samples. Less
// would overfit the samples.
constexpr float kDamping = 2;

}  // namespace

WeightQuantizer::WeightQuantizer(const Kernels& kernels, std::span<const float> samples,
                                 size_t depth)
    : kernels_(kernels),
      depth_(depth),
      samples_(RoundUp(samples.size() / depth, kStripColumns)),
      inputs_(depth * samples_),
      corrections_(depth * samples_) {
  const size_t count = samples.size() / depth;
  for (size_t sample = 0; sample < count; ++sample) {
    const std::span<const float> row = samples.subspan(sample * depth, depth);
    // Samples are normalised, or a few outlier tokens would dominate.
    const float scale = 1 / std::sqrt(kernels.dot(row, row.data()) + 1e-20F);
    for (size_t k = 0; k < depth; ++k) inputs_[k * samples_ + sample] = row[k] * scale;
  }
  if (count > 0)
    ComputeCorrections(kDamping * static_cast<float>(count) / static_cast<float>(depth));
}

// With u(k) for row k of inputs_, row k is -P·u(k), where P is the inverse of damping·I plus the
// sum of u(j)·u(j)ᵀ over j ≥ k. Going backwards, Sherman and Morrison's formula gives each P from
// the last.
void WeightQuantizer::ComputeCorrections(float damping) {
  const size_t strip_size = samples_ * kStripColumns;
  std::vector<float> inverse(samples_ * samples_);  // In strips.
  for (size_t i = 0; i < samples_; ++i) {
    inverse[i / kStripColumns * strip_size + i * kStripColumns + i % kStripColumns] = 1 / damping;
  }
  std::vector<float> product(samples_);
  for (size_t k = depth_; k-- > 0;) {
    const std::span<const float> input(&inputs_[k * samples_], samples_);
    // At first `product` is zero, and adds nothing.
    const float* last = &corrections_[std::min(k + 1, depth_ - 1) * samples_];
    for (size_t at = 0; at < samples_; at += kStripColumns) {
      kernels_.update_strip({&inverse[at * samples_], strip_size}, last, input.data(),
                            &product[at]);
    }
    const float factor = -1 / (1 + kernels_.dot(input, product.data()));
    for (size_t i = 0; i < samples_; ++i) corrections_[k * samples_ + i] = product[i] * factor;
  }
}

std::array<float, kStripColumns> WeightQuantizer::RoundStrip(std::span<const float> weights,
                                                             std::byte* strip,
                                                             std::span<float> scratch) const {
  std::array<float, kStripColumns> scales{};
  for (size_t column = 0; column < kStripColumns; ++column) {
    float largest = 1e-20F;
    for (const float weight : weights.subspan(column * depth_, depth_)) {
      largest = std::max(largest, std::abs(weight));
    }
    scales[column] = largest / 127;
  }

  const std::span<float> output_errors = scratch.first(scratch_size());
  std::ranges::fill(output_errors, 0.0F);
  // Holds the previous input's rounding errors before the kernel call, and this input's corrections
  // after it.
  std::array<float, kStripColumns> carried{};
  for (size_t k = 0; k < depth_; ++k) {
    kernels_.update_strip(output_errors, inputs_.data() + (k > 0 ? k - 1 : 0) * samples_,
                          corrections_.data() + k * samples_, carried.data());
    for (size_t column = 0; column < kStripColumns; ++column) {
      const float exact = weights[column * depth_ + k] / scales[column];
      const long level = std::clamp(std::lrint(exact + carried[column]), -127L, 127L);
      strip[k / 4 * kStepBytes + column * 4 + k % 4] = static_cast<std::byte>(level + 128);
      carried[column] = static_cast<float>(level) - exact;
    }
  }
  return scales;
}

}  // namespace xiyi::kernels
