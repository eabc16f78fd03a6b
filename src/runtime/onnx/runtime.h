#pragma once

#include <optional>

#include <onnxruntime_cxx_api.h>

#include "xiyi/tensor.h"

namespace xiyi::onnx {

// Loads ONNX Runtime on first use, so that a program without ONNX models never pays for it, and
// one with a GPU can bring its own. Call it before anything else of Ort. Throws Error(kModel).
Ort::Env& Runtime();

// Ort::GetVersionString would need the runtime to be linked.
std::string RuntimeVersion();

// Conversions between xiyi's tensors and ONNX Runtime's.

// None for what is not a tensor of one of xiyi's types.
std::optional<TensorSpec> SpecOf(std::string name, const Ort::TypeInfo& type);

// Borrows the tensor's data. Strings are copied.
Ort::Value ToValue(const Tensor& tensor);

// The returned tensor keeps the value's data alive.
Tensor ToTensor(const TensorSpec& spec, Ort::Value value);

}  // namespace xiyi::onnx
