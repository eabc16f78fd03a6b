#pragma once

#include <onnxruntime_cxx_api.h>

#include <string>

namespace xiyi::onnx {

// Loads ONNX Runtime on first use, so that a program without ONNX models never pays for it, and
// one with a GPU can bring its own. Call it before anything else of Ort. Throws Error(kModel).
Ort::Env& Runtime();

// Ort::GetVersionString would need the runtime to be linked.
std::string RuntimeVersion();

}  // namespace xiyi::onnx
