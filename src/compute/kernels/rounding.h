#pragma once

#include <array>
#include <span>
#include <vector>

#include "compute/kernels/kernels.h"

namespace xiyi::kernels {

// Quantises weights to int8 with GPTQ, one input column at a time: each weight is first adjusted to
// cancel the error that the earlier ones caused on the calibration samples. It works in the space
// of the samples, which are far fewer than the inputs.
class WeightQuantizer {
 public:
  // `samples` are rows of `depth`. With none, every weight goes to its nearest level.
  WeightQuantizer(const Kernels& kernels, std::span<const float> samples, size_t depth,
                  bool short_runs = false);

  size_t scratch_size() const { return samples_ * kStripColumns; }

  // Writes kStripColumns rows of `weights` as one strip of a Matrix, and returns their scales.
  std::array<float, kStripColumns> RoundStrip(std::span<const float> weights, std::byte* strip,
                                              std::span<float> scratch) const;

 private:
  void ComputeCorrections(float damping);
  void Round(std::span<const float> weights, const std::array<float, kStripColumns>& scales,
             std::byte* strip, std::span<float> scratch) const;

  const Kernels& kernels_;
  size_t depth_;
  bool short_runs_;
  size_t samples_;  // Padded to whole strips.
  // Both have a row for each input, with a value for each sample.
  std::vector<float> inputs_;
  // How far an input's weight should move for a unit of error in a sample's output.
  std::vector<float> corrections_;
};

}  // namespace xiyi::kernels
