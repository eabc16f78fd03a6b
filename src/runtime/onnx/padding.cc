#include "runtime/onnx/padding.h"

#include <algorithm>

#include "base/error.h"
#include "runtime/onnx/tensors.h"

namespace xiyi::onnx {

Padding::Padding(const Sessions& sessions, const std::string& mask) : mask_(mask) {
  if (mask.empty()) return;
  for (const TensorSpec& spec : sessions.inputs()) {
    if (spec.shape.size() > 1 && spec.shape[1] < 0) inputs_.push_back(spec.name);
  }
  if (!Pads(mask)) {
    Invalid("padding_mask '{}' must name an input whose second dimension is variable", mask);
  }
  constexpr int64_t kWidth = 16;
  const auto run = [&](int64_t length) {
    try {
      return sessions.Run(0, SampleInputs(sessions.inputs(), 1, length, kWidth, mask),
                          sessions.OutputIndices({}));
    } catch (const Error& error) {
      Invalid("padding_mask: the model fails on zeros of length {}: {}", length, error.what());
    }
  };
  constexpr int64_t kShort = 11;
  constexpr int64_t kLong = 18;
  const std::vector<Tensor> shorter = run(kShort);
  const std::vector<Tensor> longer = run(kLong);
  for (size_t i = 0; i < shorter.size(); ++i) {
    std::vector<size_t>& axes = output_axes_.emplace_back();
    Shape expected = shorter[i].shape;
    for (size_t axis = 1; axis < std::min(expected.size(), longer[i].shape.size()); ++axis) {
      if (expected[axis] != kShort || longer[i].shape[axis] != kLong) continue;
      expected[axis] = kLong;
      axes.push_back(axis);
    }
    if (expected == longer[i].shape) continue;
    Invalid(
        "padding_mask: output '{}' has shape {} at length {} and {} at length {}, so padding "
        "cannot be cut from it",
        longer[i].name, ShapeText(shorter[i].shape), kShort, ShapeText(longer[i].shape), kLong);
  }
}

bool Padding::Pads(const std::string& input) const {
  return std::ranges::count(inputs_, input) > 0;
}

int64_t Padding::LengthOf(std::span<const Tensor> inputs) const {
  std::optional<int64_t> length;
  for (const Tensor& input : inputs) {
    if (!Pads(input.name)) continue;
    if (length && length != input.shape[1]) return 0;
    length = input.shape[1];
  }
  return length.value_or(0);
}

bool Padding::Near(int64_t length, int64_t other) {
  constexpr int64_t kFreePadding = 32;
  const auto [shorter, longer] = std::minmax(length, other);
  return shorter > 0 && longer - shorter <= std::max(kFreePadding, shorter / 2);
}

Tensor Padding::Undo(Tensor output, size_t index, int64_t length) const {
  if (length == 0) return output;
  for (const size_t axis : output_axes_[index]) {
    if (axis < output.shape.size()) output = Trim(output, axis, length);
  }
  return output;
}

}  // namespace xiyi::onnx
