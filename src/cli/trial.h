#pragma once

#include <chrono>
#include <vector>

#include "xiyi/onnx.h"

namespace xiyi::onnx {

struct Trial {
  double requests_per_second = 0;
  double p50_ms = 0;
  double p99_ms = 0;
};

// Keeps as many of the same request in flight as fill every instance's batch, for about `time`.
// Throws what a request fails with.
Trial RunTrial(const std::string& path, const OnnxOptions& options,
               const std::vector<Tensor>& inputs, std::chrono::duration<double> time);

}  // namespace xiyi::onnx
