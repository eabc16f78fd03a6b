#pragma once

#include <span>
#include <string>
#include <vector>

#include "runtime/onnx/padding.h"
#include "runtime/onnx/sessions.h"

namespace xiyi::onnx {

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
