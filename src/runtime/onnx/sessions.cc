#include "runtime/onnx/sessions.h"

#include <algorithm>
#include <array>
#include <memory_resource>
#include <numeric>

#include "base/error.h"
#include "runtime/onnx/runtime.h"
#include "runtime/onnx/tensors.h"

namespace xiyi::onnx {
namespace {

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

// None for what is not a tensor of one of xiyi's types.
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

// Borrows the tensor's data. Strings are copied.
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

// The returned tensor keeps the value's data alive.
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

// Where one session computes.
struct InstanceThreads {
  size_t threads;
  std::span<const Core> cores;  // One for each thread, or none.
  std::optional<int> cuda_device;
};

void UseCuda(Ort::SessionOptions& settings, int device) {
  if (std::ranges::count(Ort::GetAvailableProviders(), "CUDAExecutionProvider") == 0) {
    Invalid(
        "a GPU was asked for, but this ONNX Runtime has no CUDA provider; set XIYI_ONNXRUNTIME "
        "to the libonnxruntime.so of a build that has it");
  }
  OrtCUDAProviderOptions cuda;
  cuda.device_id = device;
  settings.AppendExecutionProvider_CUDA(cuda);
}

// The runtime places all but the calling thread, and counts processors from 1.
std::string Affinities(std::span<const Core> cores) {
  std::string list;
  for (const Core& core : cores.subspan(1)) {
    for (const int cpu : core.cpus) list += std::to_string(cpu + 1) + ",";
    list.back() = ';';
  }
  list.pop_back();
  return list;
}

Ort::SessionOptions SettingsFor(const OnnxOptions& options, const InstanceThreads& placement) {
  constexpr std::array kLevels = {ORT_DISABLE_ALL, ORT_ENABLE_BASIC, ORT_ENABLE_EXTENDED,
                                  ORT_ENABLE_ALL};
  Ort::SessionOptions settings;
  settings.SetGraphOptimizationLevel(kLevels.at(static_cast<size_t>(options.optimization)));
  settings.SetIntraOpNumThreads(static_cast<int>(placement.threads));
  settings.SetInterOpNumThreads(static_cast<int>(options.inter_op_threads));
  settings.SetExecutionMode(options.inter_op_threads > 1 ? ORT_PARALLEL : ORT_SEQUENTIAL);
  settings.SetLogSeverityLevel(ORT_LOGGING_LEVEL_FATAL);
  if (!options.memory_arena) settings.DisableCpuMemArena();
  if (!options.memory_pattern) settings.DisableMemPattern();
  // Threads spin between a run's operators, but leave the cores to others when it ends.
  settings.AddConfigEntry("session.force_spinning_stop", "1");
  if (placement.cores.size() > 1) {
    settings.AddConfigEntry("session.intra_op_thread_affinities",
                            Affinities(placement.cores).c_str());
  }
  if (placement.cuda_device) UseCuda(settings, *placement.cuda_device);
  return settings;
}

Ort::Session SessionOf(std::string_view graph, const Ort::SessionOptions& settings) {
  return {Runtime(), graph.data(), graph.size(), settings};
}

// Null if the cache is of no use, be it read-only or full: the caller then does without.
Ort::Session OpenThroughCache(const fs::path& path, std::string_view graph,
                              const OnnxOptions& options, const InstanceThreads& placement,
                              bool& hit) {
  try {
    const GraphCache cache(options.cache_dir, path, graph,
                           Formatted("{} {}", Ort::GetBuildInfoString() + RuntimeVersion(),
                                     static_cast<int>(options.optimization)));
    Ort::SessionOptions settings = SettingsFor(options, placement);
    if (const std::optional<std::string> optimised = cache.Read()) {
      settings.SetGraphOptimizationLevel(ORT_DISABLE_ALL);
      Ort::Session session = SessionOf(*optimised, settings);
      hit = true;
      return session;
    }
    settings.SetOptimizedModelFilePath(cache.path().c_str());
    Ort::Session session = SessionOf(graph, settings);
    cache.Seal();
    return session;
  } catch (const std::exception&) {
    return Ort::Session(nullptr);
  }
}

Ort::Session Open(const fs::path& path, ModelFile& model, const OnnxOptions& options,
                  const InstanceThreads& placement, bool& hit) {
  // External weights may be more than the one file of an optimised graph can hold.
  if (!placement.cuda_device && options.optimization != GraphOptimization::kNone &&
      model.weights.empty()) {
    if (auto session = OpenThroughCache(path, model.graph, options, placement, hit)) return session;
  }
  try {
    Ort::SessionOptions settings = SettingsFor(options, placement);
    for (auto& [location, bytes] : model.weights) {
      settings.AddExternalInitializersFromFilesInMemory({location}, {bytes.data()}, {bytes.size()});
    }
    return SessionOf(model.graph, settings);
  } catch (const Ort::Exception& error) {
    Fail(ErrorCode::kModel, "ONNX Runtime cannot load {}: {}", path.string(), error.what());
  }
}

std::vector<TensorSpec> InputsOf(const Ort::Session& session) {
  std::vector<TensorSpec> specs;
  for (size_t i = 0; const std::string& name : session.GetInputNames()) {
    const std::optional<TensorSpec> spec = SpecOf(name, session.GetInputTypeInfo(i++));
    if (!spec) Fail(ErrorCode::kModel, "input '{}' is not a tensor of a supported type", name);
    specs.push_back(*spec);
  }
  for (size_t i = 0; i < session.GetOverridableInitializerCount(); ++i) {
    // One by one, since GetOverridableInitializerNames leaks them.
    const auto name =
        session.GetOverridableInitializerNameAllocated(i, Ort::AllocatorWithDefaultOptions());
    if (const auto spec = SpecOf(name.get(), session.GetOverridableInitializerTypeInfo(i))) {
      specs.emplace_back(*spec).optional = true;
    }
  }
  return specs;
}

std::string WhyLeftOut(std::string_view output) {
  return Formatted("output '{}' cannot be served, as it is not a tensor of a supported type",
                   output);
}

}  // namespace

Sessions::Sessions(const std::string& path, const OnnxOptions& options) {
  CheckRange("instances", options.instances, 1, 1024);
  CheckRange("threads", options.threads, 0, 1024);
  CheckRange("inter_op_threads", options.inter_op_threads, 1, 1024);
  if (std::error_code error; !fs::is_regular_file(path, error)) {
    Fail(ErrorCode::kModel, "there is no ONNX file {}", path);
  }
  Runtime();
  ModelFile model = ReadModelFile(path);
  const Topology topology = ReadTopology();
  const std::vector<int>& devices = options.cuda_devices;
  const size_t instances = options.instances * std::max<size_t>(devices.size(), 1);
  const size_t threads = options.threads > 0
                             ? options.threads
                             : std::max<size_t>(topology.UsableCores() / instances, 1);
  threads_ = threads;
  const bool pinned = options.pin_threads && instances * threads <= topology.cores.size();
  for (size_t i = 0; i < instances; ++i) {
    InstanceThreads placement{threads, {}, {}};
    if (pinned) placement.cores = std::span(topology.cores).subspan(i * threads, threads);
    if (!devices.empty()) placement.cuda_device = devices[i % devices.size()];
    cores_.push_back(pinned ? placement.cores.front() : Core());
    // A session without threads of its own serves any number of callers from one copy of the
    // weights.
    if (i > 0 && threads == 1 && options.inter_op_threads == 1 && devices.empty()) continue;
    bool hit = false;
    sessions_.push_back(Open(path, model, options, placement, hit));
    if (i == 0) cached_ = hit;
  }
  inputs_ = InputsOf(sessions_[0]);
  for (size_t i = 0; const std::string& name : sessions_[0].GetOutputNames()) {
    const auto spec = SpecOf(name, sessions_[0].GetOutputTypeInfo(i++));
    spec ? outputs_.push_back(*spec) : left_out_.push_back(name);
  }
  if (outputs_.empty()) {
    throw Error(ErrorCode::kModel,
                left_out_.empty() ? "the model has no output" : WhyLeftOut(left_out_[0]));
  }
  facts_ = std::move(model.facts);
}

Sessions::~Sessions() = default;

std::vector<std::string> Sessions::Classes(const std::string& output) const {
  const auto found = facts_.classes.find(output);
  return found != facts_.classes.end() ? found->second : std::vector<std::string>();
}

std::vector<std::string> Sessions::Warnings() const {
  std::vector<std::string> warnings(left_out_.size());
  std::ranges::transform(left_out_, warnings.begin(), WhyLeftOut);
  return warnings;
}

void Sessions::RefuseLeftOut(const std::string& output) const {
  if (std::ranges::count(left_out_, output) == 0) return;
  throw Error(ErrorCode::kInvalidArgument, WhyLeftOut(output));
}

std::vector<size_t> Sessions::OutputIndices(std::span<const std::string> names) const {
  std::vector<size_t> indices(names.empty() ? outputs_.size() : 0);
  std::iota(indices.begin(), indices.end(), 0);
  for (const std::string& name : names) {
    RefuseLeftOut(name);
    const size_t index = IndexOf(outputs_, name, "output", indices.size());
    if (std::ranges::count(indices, index) > 0) {
      Invalid("output '{}' is asked for twice", name);
    }
    indices.push_back(index);
  }
  return indices;
}

std::vector<Tensor> Sessions::Run(size_t instance, std::span<const Tensor> inputs,
                                  std::span<const size_t> outputs) const {
  try {
    // The inputs', and then the outputs'.
    std::array<std::byte, 256> scratch;
    std::pmr::monotonic_buffer_resource memory(scratch.data(), scratch.size());
    std::pmr::vector<const char*> names(&memory);
    std::pmr::vector<Ort::Value> values(&memory);
    names.reserve(inputs.size() + outputs.size());
    values.reserve(names.capacity());
    for (const Tensor& input : inputs) {
      names.push_back(input.name.c_str());
      values.push_back(ToValue(input));
    }
    for (const size_t index : outputs) {
      names.push_back(outputs_[index].name.c_str());
      values.emplace_back(nullptr);
    }
    const size_t first = inputs.size();
    sessions_[instance % sessions_.size()].Run(Ort::RunOptions(nullptr), names.data(),
                                               values.data(), first, &names[first], &values[first],
                                               outputs.size());

    std::vector<Tensor> results;
    results.reserve(outputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      Tensor& result =
          results.emplace_back(ToTensor(outputs_[outputs[i]], std::move(values[first + i])));
      // An input that the graph passes straight on is still in the caller's memory.
      if (result.bytes > 0 && std::ranges::count(inputs, result.data, &Tensor::data) > 0) {
        result = Copy(result);
      }
    }
    return results;
  } catch (const Ort::Exception& error) {
    const bool callers_fault = error.GetOrtErrorCode() == ORT_INVALID_ARGUMENT;
    throw Error(callers_fault ? ErrorCode::kInvalidArgument : ErrorCode::kInternal, error.what());
  }
}

void Sessions::WarmUp(std::span<const Tensor> inputs) const {
  CheckInputs(inputs_, inputs);
  for (size_t i = 0; i < sessions_.size(); ++i) Run(i, inputs, OutputIndices({}));
}

}  // namespace xiyi::onnx
