#pragma once

#include <string>
#include <vector>

#include "runtime/onnx/wire.h"
#include "xiyi/tensor.h"

// Writes ONNX files, whose messages need only protobuf's varints and length-prefixed fields.
namespace xiyi::testing {

using onnx::wire::Bytes;
using onnx::wire::Number;

class Graph {
 public:
  // Of floats or 64-bit integers. -1 is a variable size.
  Graph& Input(const TensorSpec& spec) { return Add(11, Value(spec)); }
  Graph& Output(const TensorSpec& spec) { return Add(12, Value(spec)); }

  Graph& Weights(const std::string& name, const std::vector<float>& values) {
    return Add(5, Number(1, values.size()) + Number(2, kFloat) + Bytes(8, name) +
                      Bytes(9, {reinterpret_cast<const char*>(values.data()), 4 * values.size()}));
  }

  Graph& Node(const std::string& type, const std::vector<std::string>& inputs,
              const std::string& output) {
    std::string node = Bytes(2, output) + Bytes(4, type);
    for (const std::string& input : inputs) node += Bytes(1, input);
    return Add(1, node);
  }

  std::string File() const {
    return Number(1, 8) + Bytes(8, Number(2, 17)) + Bytes(7, Bytes(2, "graph") + graph_);
  }

 private:
  static constexpr int kFloat = 1;
  static constexpr int kInt64 = 7;

  static std::string Value(const TensorSpec& spec) {
    std::string shape;
    for (const int64_t size : spec.shape) shape += Bytes(1, size < 0 ? "" : Number(1, size));
    const int type = spec.type == DataType::kInt64 ? kInt64 : kFloat;
    return Bytes(1, spec.name) + Bytes(2, Bytes(1, Number(1, type) + Bytes(2, shape)));
  }

  Graph& Add(int field, const std::string& message) {
    graph_ += Bytes(field, message);
    return *this;
  }

  std::string graph_;
};

}  // namespace xiyi::testing
