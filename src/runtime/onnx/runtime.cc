#include "runtime/onnx/runtime.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/error.h"
#include "runtime/onnx/tensors.h"

namespace xiyi::onnx {
namespace {

struct Loaded {
  Ort::Env environment;
  std::string version;
};

Loaded* Start() {
  const char* chosen = std::getenv("XIYI_ONNXRUNTIME");
  const char* path = chosen != nullptr && *chosen != '\0' ? chosen : "libonnxruntime.so.1";
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, "OrtGetApiBase") : nullptr;
  if (entry == nullptr) {
    Fail(ErrorCode::kModel, "cannot load ONNX Runtime (XIYI_ONNXRUNTIME names another): {}",
         dlerror());
  }
  const OrtApiBase* base = reinterpret_cast<decltype(&OrtGetApiBase)>(entry)();
  // Check the version first, since an older runtime prints a message when asked for a newer API.
  const std::string_view version = base->GetVersionString();
  if (version.starts_with("1.") && std::strtol(&version[2], nullptr, 10) < ORT_API_VERSION) {
    Fail(ErrorCode::kModel, "{} is ONNX Runtime {}; xiyi needs 1.{} or later", path, version,
         ORT_API_VERSION);
  }
  Ort::InitApi(base->GetApi(ORT_API_VERSION));

  // Its log is dropped: anything important is also returned as an error.
  const auto ignore = [](void*, OrtLoggingLevel, const char*, const char*, const char*,
                         const char*) {};
  auto* loaded =
      new Loaded{{ORT_LOGGING_LEVEL_FATAL, "xiyi", ignore, nullptr}, std::string(version)};
  loaded->environment.DisableTelemetryEvents();
  return loaded;
}

// Never destroyed, since models and outputs in static variables may outlast it.
Loaded& Once() {
  static Loaded* const loaded = Start();
  return *loaded;
}

// By DataType.
constexpr std::array kElementTypes = {
    ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED, ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8,     ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT16,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT32,    ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT64,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8,      ONNX_TENSOR_ELEMENT_DATA_TYPE_INT16,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32,     ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16,   ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE,    ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_BFLOAT16};

}  // namespace

Ort::Env& Runtime() { return Once().environment; }

std::string RuntimeVersion() { return Once().version; }

std::optional<TensorSpec> SpecOf(std::string name, const Ort::TypeInfo& type) {
  if (type.GetONNXType() != ONNX_TYPE_TENSOR) return std::nullopt;
  const auto tensor = type.GetTensorTypeAndShapeInfo();
  const auto element =
      std::find(kElementTypes.begin() + 1, kElementTypes.end(), tensor.GetElementType());
  if (element == kElementTypes.end()) return std::nullopt;
  TensorSpec spec{std::move(name), static_cast<DataType>(element - kElementTypes.begin()),
                  tensor.GetShape(), !tensor.HasShape()};
  for (int64_t& size : spec.shape) size = std::max<int64_t>(size, -1);
  return spec;
}

Ort::Value ToValue(const Tensor& tensor) {
  static const OrtMemoryInfo* const host =
      Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault).release();
  const ONNXTensorElementDataType element = kElementTypes[static_cast<size_t>(tensor.type)];
  if (tensor.type != DataType::kString) {
    return Ort::Value::CreateTensor(host, const_cast<void*>(tensor.data), tensor.bytes,
                                    tensor.shape.data(), tensor.shape.size(), element);
  }
  Ort::Value value = Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(),
                                              tensor.shape.data(), tensor.shape.size(), element);
  for (size_t i = 0; i < tensor.strings.size(); ++i) {
    const std::string& string = tensor.strings[i];
    std::ranges::copy(string, value.GetResizedStringTensorElementBuffer(i, string.size()));
  }
  return value;
}

Tensor ToTensor(const TensorSpec& spec, Ort::Value value) {
  ONNXTensorElementDataType element{};
  Ort::Value::Shape sizes{};
  value.GetTensorElementTypeAndShapeDataReference(element, sizes);
  Tensor tensor{spec.name, spec.type, {sizes.shape, sizes.shape + sizes.shape_len}};
  const size_t count = ElementCount(tensor.shape, spec.name);
  if (spec.type == DataType::kString) {
    for (size_t i = 0; i < count; ++i) tensor.strings.push_back(value.GetStringTensorElement(i));
  } else {
    tensor.data = value.GetTensorRawData();
    tensor.bytes = count * ElementSize(spec.type);
    tensor.owner = std::make_shared<Ort::Value>(std::move(value));
  }
  return tensor;
}

}  // namespace xiyi::onnx
