#pragma once

#include <optional>

#include "onnx/runtime.h"
#include "xiyi/tensor.h"

// Between xiyi's tensors and ONNX Runtime's.
namespace xiyi::onnx {

// None for what is not a tensor of one of xiyi's types.
std::optional<TensorSpec> SpecOf(std::string name, const Ort::TypeInfo& type);

// Over the tensor's own numbers. Strings are copied.
Ort::Value ToValue(const Tensor& tensor);

// Which keeps the value's numbers alive.
Tensor ToTensor(const TensorSpec& spec, Ort::Value value);

}  // namespace xiyi::onnx
