#pragma once

#include <span>
#include <string>
#include <vector>

#include "runtime/onnx/sessions.h"

namespace xiyi::onnx {

// Lets requests of different lengths share a batch, for a model that is declared to have a mask.
class Padding {
 public:
  // With an empty `mask` nothing is padded. Otherwise it runs the model, to see which of its
  // outputs' dimensions follow the length, and throws if one does so in a way that cannot be cut.
  Padding(const Sessions& sessions, const std::string& mask);

  // 0 if these cannot be padded.
  int64_t LengthOf(std::span<const Tensor> inputs) const;
  // Whether padding the shorter to the longer costs less than running it in a separate batch.
  static bool Near(int64_t length, int64_t other);
  bool Pads(const std::string& input) const;
  bool IsMask(const std::string& input) const { return input == mask_; }

  // The output at `index`, as it would have been without padding.
  Tensor Undo(Tensor output, size_t index, int64_t length) const;

 private:
  std::string mask_;
  std::vector<std::string> inputs_;
  std::vector<std::vector<size_t>> output_axes_;
};

}  // namespace xiyi::onnx
