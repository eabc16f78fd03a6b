#include "compute/kernels/rounding.h"

#include <algorithm>
#include <cmath>

#include "base/arena.h"

namespace xiyi::kernels {
namespace {

// GPTQ's damping: how much a weight's own error counts against its effect on the samples. Less
// would overfit the samples.
constexpr float kDamping = 2;

// What rounding may add to the length of half a run. It rarely adds more.
constexpr float kRoundingRoom = 2.5F;

// The length of the longest half of a run, among values at(0) to at(depth - 1).
template <typename At>
float LongestHalf(size_t depth, const At& at) {
  float longest = 0;
  for (size_t run = 0; run < depth; run += kRunInputs) {
    std::array<float, 4> squares{};
    for (size_t k = run; k < run + kRunInputs; k += 4) {
      for (size_t i = 0; i < 4; ++i) squares[i] += at(k + i) * at(k + i);
    }
    longest = std::max({longest, squares[0] + squares[1], squares[2] + squares[3]});
  }
  return std::sqrt(longest);
}

size_t PlaceInStrip(size_t column, size_t input) {
  return input / 4 * kStepBytes + column * 4 + input % 4;
}

}  // namespace

WeightQuantizer::WeightQuantizer(const Kernels& kernels, std::span<const float> samples,
                                 size_t depth, bool short_runs)
    : kernels_(kernels),
      depth_(depth),
      short_runs_(short_runs),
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
    const std::span<const float> row = weights.subspan(column * depth_, depth_);
    float largest = 1e-20F;
    for (const float weight : row) largest = std::max(largest, std::abs(weight));
    scales[column] = largest / 127;
    if (!short_runs_) continue;
    // Relative to the largest, so that no square overflows or vanishes.
    const float inverse = 1 / largest;
    const float longest = LongestHalf(depth_, [&](size_t k) { return row[k] * inverse; });
    scales[column] = largest * std::max(1.0F / 127, longest / (kLongestWeights - kRoundingRoom));
  }
  for (bool fits = false; !fits;) {
    Round(weights, scales, strip, scratch);
    fits = true;
    for (size_t column = 0; short_runs_ && column < kStripColumns; ++column) {
      const float longest = LongestHalf(depth_, [&](size_t k) {
        return static_cast<float>(std::to_integer<int>(strip[PlaceInStrip(column, k)]) - 128);
      });
      if (longest <= kLongestWeights) continue;
      scales[column] *= longest / (kLongestWeights - kRoundingRoom);
      fits = false;
    }
  }
  return scales;
}

void WeightQuantizer::Round(std::span<const float> weights,
                            const std::array<float, kStripColumns>& scales, std::byte* strip,
                            std::span<float> scratch) const {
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
      // Weights that overflowed are not numbers. They become 0, so that the scales settle.
      const long level = std::isfinite(exact + carried[column])
                             ? std::lrint(std::clamp(exact + carried[column], -127.0F, 127.0F))
                             : 0;
      strip[PlaceInStrip(column, k)] = static_cast<std::byte>(level + 128);
      carried[column] = static_cast<float>(level) - exact;
    }
  }
}

}  // namespace xiyi::kernels
