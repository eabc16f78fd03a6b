#pragma once

#include <span>
#include <string>
#include <vector>

#include "onnx/padding.h"
#include "onnx/sessions.h"

namespace xiyi::onnx {

// What trying a model has shown. Shapes and the names of dimensions cannot tell it: a softmax over
// the rows, or a scale that is taken from a whole batch, keeps both.
struct RowCheck {
  // For each output, empty if each of its rows comes from the same row of the inputs alone, and
  // otherwise why that cannot be relied on, as the end of a sentence about the output.
  std::vector<std::string> doubts;
  // For each output, whether padding leaves it as it was.
  std::vector<bool> ignores_padding;
};

// Runs made-up rows of `inputs` alone, and in batches of up to `max_rows` with other neighbours.
RowCheck CheckRowsApart(const Sessions& sessions, std::span<const TensorSpec> inputs,
                        const Padding& padding, size_t max_rows);

}  // namespace xiyi::onnx
