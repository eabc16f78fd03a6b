#pragma once

#include <chrono>

namespace xiyi::onnx {

// The time of a batch, or of several.
struct Phases {
  Phases& operator+=(const Phases& more) {
    input += more.input;
    infer += more.infer;
    output += more.output;
    return *this;
  }

  std::chrono::nanoseconds input{};
  std::chrono::nanoseconds infer{};
  std::chrono::nanoseconds output{};
};

}  // namespace xiyi::onnx
