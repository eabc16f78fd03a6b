#pragma once

#include <span>
#include <string>
#include <vector>

#include "runtime/onnx/sessions.h"

// How far requests may share a batch, found by running the model.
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

// Whether a model treats the rows of a batch independently, found by running it. Shapes cannot show
// this: a softmax over rows, or a scale taken from the whole batch, leaves them unchanged.
struct RowCheck {
  // For each output: empty if each row depends only on the same row of the inputs, and otherwise
  // the reason for doubt, worded to follow the output's name in a message.
  std::vector<std::string> doubts;
  // For each output, whether padding leaves it as it was.
  std::vector<bool> ignores_padding;
};

// Runs made-up rows of `inputs` alone, and in batches of up to `max_rows` with other neighbours.
RowCheck CheckRowsApart(const Sessions& sessions, std::span<const TensorSpec> inputs,
                        const Padding& padding, size_t max_rows);

}  // namespace xiyi::onnx
