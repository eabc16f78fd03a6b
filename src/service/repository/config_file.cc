#include "service/repository/config_file.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/json/json.h>
#include <google/protobuf/text_format.h>

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/text/bom.h"
#include "base/text/unicode.h"
#include "runtime/onnx/sessions.h"
#include "service/repository/model_config.pb.h"
#include "service/repository/tensors.h"

namespace xiyi::kserve {
namespace {

namespace protobuf = google::protobuf;
using inference::InstanceGroup;
using inference::ModelConfig;

constexpr size_t kMaxConfigBytes = 4 << 20;
constexpr int kMaxConfigDepth = 32;

void RefuseIf(bool present, std::string_view setting) {
  if (present) Invalid("{} is not supported by xiyi", setting);
}

void RefuseUnsupported(const ModelConfig& config) {
  RefuseIf(config.has_sequence_batching(), "sequence_batching");
  RefuseIf(config.has_ensemble_scheduling(), "ensemble_scheduling");
  RefuseIf(config.has_model_operations(), "model_operations");
  RefuseIf(config.has_model_repository_agents(), "model_repository_agents");
  RefuseIf(config.model_transaction_policy().decoupled(), "model_transaction_policy.decoupled");
  RefuseIf(!config.batch_input().empty(), "batch_input");
  RefuseIf(!config.batch_output().empty(), "batch_output");
  RefuseIf(!config.cc_model_filenames().empty(), "cc_model_filenames");
  RefuseIf(!config.platform().empty() && config.platform() != "onnxruntime_onnx",
           "platform " + config.platform());
  RefuseIf(!config.backend().empty() && config.backend() != "onnxruntime",
           "backend " + config.backend());
  const auto check_tensor = [](const auto& tensor) {
    RefuseIf(tensor.is_shape_tensor(), "is_shape_tensor");
    RefuseIf(tensor.is_non_linear_format_io(), "is_non_linear_format_io");
  };
  std::ranges::for_each(config.input(), check_tensor);
  std::ranges::for_each(config.output(), check_tensor);
  RefuseIf(std::ranges::any_of(config.input(), &inference::ModelInput::allow_ragged_batch),
           "allow_ragged_batch");
  for (const inference::InstanceGroup& group : config.instance_group()) {
    RefuseIf(group.kind() == inference::InstanceGroup::KIND_MODEL, "KIND_MODEL");
    RefuseIf(!group.secondary_devices().empty(), "secondary_devices");
  }
  const auto& accelerators = config.optimization().execution_accelerators();
  for (const auto& accelerator : accelerators.cpu_execution_accelerator()) {
    RefuseIf(true, "cpu_execution_accelerator " + accelerator.name());
  }
  for (const auto& accelerator : accelerators.gpu_execution_accelerator()) {
    RefuseIf(accelerator.name() != "cuda", "gpu_execution_accelerator " + accelerator.name());
    RefuseIf(accelerator.parameters().contains("use_tf32"), "use_tf32");
  }
}

class FirstError final : public protobuf::io::ErrorCollector {
 public:
  void RecordError(int line, int /*column*/, absl::string_view message) override {
    if (text.empty()) text = Formatted("line {}: {}", line + 1, std::string_view(message));
  }

  std::string text;
};

[[noreturn]] void FailUnreadable(std::string_view why) {
  Invalid("the configuration cannot be read: {}", why);
}

constexpr int kDefaultBatchSize = 4;
constexpr int kDefaultCpuInstances = 2;
constexpr size_t kMostInstances = 1024;

std::optional<std::string_view> Parameter(const ModelConfig& config, std::string_view key) {
  const auto found = config.parameters().find(key);
  if (found == config.parameters().end()) return std::nullopt;
  return found->second.string_value();
}

size_t Count(const ModelConfig& config, std::string_view key) {
  const std::string_view text = Parameter(config, key).value_or("0");
  size_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error == std::errc() && end == text.end()) return count;
  Invalid("the parameter {} must be a whole number from 0, not '{}'", key, text);
}

bool Flag(const ModelConfig& config, std::string_view key, bool otherwise) {
  const std::optional<std::string_view> given = Parameter(config, key);
  if (!given) return otherwise;
  std::string text(*given);
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (text == "1" || text == "true" || text == "on") return true;
  if (text == "0" || text == "false" || text == "off") return false;
  Invalid("the parameter {} must be 1 or 0, not '{}'", key, *given);
}

void CompleteGroups(ModelConfig& config) {
  const bool accelerated =
      !config.optimization().execution_accelerators().gpu_execution_accelerator().empty();
  if (config.instance_group().empty()) config.add_instance_group();
  for (InstanceGroup& group : *config.mutable_instance_group()) {
    if (group.kind() == InstanceGroup::KIND_AUTO) {
      group.set_kind(accelerated || !group.gpus().empty() ? InstanceGroup::KIND_GPU
                                                          : InstanceGroup::KIND_CPU);
    }
    const bool gpu = group.kind() == InstanceGroup::KIND_GPU;
    if (gpu && group.gpus().empty()) group.add_gpus(0);
    if (group.count() < 1) group.set_count(gpu ? 1 : kDefaultCpuInstances);
    if (group.name().empty()) group.set_name(config.name());
    CheckRange("instance_group's count", group.count(), 1, kMostInstances);
  }
}

// The sizes other than -1 multiply to the same, and there are as many of -1.
bool HoldTheSame(Shape a, Shape b, const std::string& name) {
  return std::erase(a, -1) == std::erase(b, -1) && ElementCount(a, name) == ElementCount(b, name);
}

template <typename Configured>
void CompleteTensor(Configured& tensor, const TensorSpec& spec, bool batches, bool is_input) {
  const auto type = static_cast<inference::DataType>(spec.type);
  if (tensor.data_type() == inference::TYPE_INVALID) tensor.set_data_type(type);
  if (tensor.data_type() != type) {
    Invalid("'{}' has data_type {} in the configuration, but {} in the model", spec.name,
            inference::DataType_Name(tensor.data_type()), inference::DataType_Name(type));
  }
  if (tensor.dims().empty() && spec.any_rank) {
    if (is_input) Invalid("the model gives '{}' no shape, so it needs dims", spec.name);
    tensor.add_dims(-1);
  } else if (tensor.dims().empty()) {
    for (size_t i = batches ? 1 : 0; i < spec.shape.size(); ++i) tensor.add_dims(spec.shape[i]);
    if (tensor.dims().empty()) {
      tensor.add_dims(1);
      tensor.mutable_reshape();
    }
  }
  Shape shape(tensor.dims().begin(), tensor.dims().end());
  if (std::ranges::any_of(shape, [](int64_t size) { return size < 1 && size != -1; })) {
    Invalid("each of the dims of '{}' must be -1 or at least 1", spec.name);
  }
  if (tensor.has_reshape()) {
    const Shape reshaped(tensor.reshape().shape().begin(), tensor.reshape().shape().end());
    if (!HoldTheSame(shape, reshaped, spec.name)) {
      Invalid("'{}' cannot have dims {} and reshape {}", spec.name, ShapeText(shape),
              ShapeText(reshaped));
    }
    shape = reshaped;
  }
  if (batches) shape.insert(shape.begin(), -1);
  const auto agree = [](int64_t a, int64_t b) { return a < 0 || b < 0 || a == b; };
  if (!spec.any_rank && !std::ranges::equal(shape, spec.shape, agree)) {
    Invalid("'{}' has shape {} by its dims{}, but {} in the model", spec.name, ShapeText(shape),
            batches ? " and max_batch_size" : "", ShapeText(spec.shape));
  }
}

template <typename Tensors>
void CompleteTensors(Tensors& tensors, const std::vector<TensorSpec>& specs, bool batches,
                     std::string_view role) {
  if (tensors.empty()) {
    for (const TensorSpec& spec : specs) {
      if (!spec.optional) tensors.Add()->set_name(spec.name);
    }
  }
  std::vector<bool> listed(specs.size());
  for (auto& tensor : tensors) {
    const size_t index = onnx::IndexOf(specs, tensor.name(), role);
    if (listed[index]) Invalid("{} '{}' is listed twice", role, tensor.name());
    listed[index] = true;
    CompleteTensor(tensor, specs[index], batches, role == "input");
  }
  for (size_t i = 0; role == "input" && i < specs.size(); ++i) {
    if (listed[i] || specs[i].optional) continue;
    Invalid("the model's input '{}' is not in the configuration", specs[i].name);
  }
}

// Whether every input and output has a variable first dimension.
bool CanBatch(const onnx::Sessions& graph) {
  const auto has_rows = [](const TensorSpec& spec) {
    return spec.optional || (!spec.shape.empty() && spec.shape[0] < 0);
  };
  return !graph.inputs().empty() && std::ranges::all_of(graph.inputs(), has_rows) &&
         std::ranges::all_of(graph.outputs(), has_rows);
}

void CompleteVersionPolicy(ModelConfig& config) {
  if (config.version_policy().choice_case() == inference::VersionPolicy::CHOICE_NOT_SET) {
    config.mutable_version_policy()->mutable_latest()->set_num_versions(1);
  }
}

void CheckBatching(const inference::DynamicBatching& batching) {
  if (batching.priority_levels() > 0) {
    CheckRange("default_priority_level", batching.default_priority_level(), 1,
               batching.priority_levels());
  }
  for (const auto& [level, policy] : batching.priority_queue_policy()) {
    CheckRange("a key of priority_queue_policy", level, 1, batching.priority_levels());
  }
}

}  // namespace

ConfigPointer ParseConfigText(std::string_view text) {
  auto config = std::make_shared<ModelConfig>();
  FirstError error;
  protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.SetRecursionLimit(kMaxConfigDepth);
  const bool parsed =
      parser.ParseFromString(text::ToValidUtf8(text::WithoutBom(text)), config.get());
  // Comments may be in any encoding. UTF-16 has zero bytes.
  if (!text::IsValidUtf8(text) &&
      (text.find('\0') != text.npos || ConfigText(*config).find("\uFFFD") != std::string::npos)) {
    Invalid("the configuration is not UTF-8; save it in that encoding");
  }
  // Parsing ends at the first field inside a refused setting, which is then the one to name.
  RefuseUnsupported(*config);
  if (!parsed)
    FailUnreadable(error.text.empty() ? "it is not in protobuf's text format" : error.text);
  return config;
}

ConfigPointer ParseConfigJson(std::string_view json) {
  CheckRange("the configuration's size in bytes", json.size(), 1, kMaxConfigBytes);
  auto config = std::make_shared<ModelConfig>();
  // The lenient pass comes first, so that a refused setting is named, and not some field inside it.
  for (const bool lenient : {true, false}) {
    config->Clear();
    protobuf::json::ParseOptions options;
    options.ignore_unknown_fields = lenient;
    const absl::Status status = protobuf::json::JsonStringToMessage(json, config.get(), options);
    if (!status.ok()) FailUnreadable(status.message());
    RefuseUnsupported(*config);
  }
  return config;
}

ConfigPointer ReadConfigFile(const fs::path& path) {
  return ParseConfigText(fs::exists(path) ? ReadFile(path, kMaxConfigBytes) : "");
}

void CompleteOwnPlatform(ModelConfig& config) {
  if (config.platform().empty()) config.set_platform("xiyi");
  if (config.backend().empty()) config.set_backend("xiyi");
  CompleteVersionPolicy(config);
}

ConfigPointer BuiltInConfig(const std::string& name, std::string_view text) {
  ConfigPointer config = ParseConfigText(text);
  config->set_name(name);
  CompleteOwnPlatform(*config);
  return config;
}

std::string ConfigText(const ModelConfig& config) {
  protobuf::TextFormat::Printer printer;
  printer.SetUseUtf8StringEscaping(true);
  printer.SetUseShortRepeatedPrimitives(true);
  std::string text;
  if (!printer.PrintToString(config, &text)) throw std::bad_alloc();
  return text;
}

std::set<int64_t> ChooseVersions(const ModelConfig& config, const std::set<int64_t>& present) {
  const inference::VersionPolicy& policy = config.version_policy();
  std::set<int64_t> chosen = present;
  if (policy.has_specific()) {
    chosen = {policy.specific().versions().begin(), policy.specific().versions().end()};
    std::erase_if(chosen, [&](int64_t version) { return !present.contains(version); });
  } else if (!policy.has_all()) {
    const size_t count = policy.has_latest() ? policy.latest().num_versions() : 1;
    while (chosen.size() > count) chosen.erase(chosen.begin());
  }
  if (present.empty()) Invalid("there is no version folder, such as 1/ with model.onnx");
  if (chosen.empty()) Invalid("version_policy leaves no version to serve");
  return chosen;
}

OnnxOptions OptionsOf(const ModelConfig& config) {
  OnnxOptions options;
  ModelConfig grouped = config;
  CompleteGroups(grouped);
  size_t on_cpu = 0;
  for (const InstanceGroup& group : grouped.instance_group()) {
    if (group.passive()) continue;
    if (group.kind() == InstanceGroup::KIND_CPU) {
      on_cpu += group.count();
      continue;
    }
    for (const int device : group.gpus()) {
      options.cuda_devices.insert(options.cuda_devices.end(), group.count(), device);
    }
  }
  options.instances = options.cuda_devices.empty() ? on_cpu : 1;
  options.threads = Count(config, "intra_op_thread_count");
  if (Count(config, "execution_mode") != 0) {
    const size_t threads = Count(config, "inter_op_thread_count");
    options.inter_op_threads = threads > 0 ? threads : ReadTopology().UsableCores();
  }
  options.pin_threads = Flag(config, "pin_threads", false);
  options.memory_arena = Flag(config, "enable_mem_arena", true);
  options.memory_pattern = Flag(config, "enable_mem_pattern", true);
  const int level = config.optimization().graph().level();
  if (level == -1) options.optimization = GraphOptimization::kBasic;
  if (level == 1) options.optimization = GraphOptimization::kExtended;
  if (level == 2) options.optimization = GraphOptimization::kNone;
  options.warm_up = config.model_warmup().empty();

  if (config.max_batch_size() < 0) Invalid("max_batch_size must not be negative");
  if (config.max_batch_size() == 0) return options;
  const inference::DynamicBatching& batching = config.dynamic_batching();
  options.batching = {
      static_cast<size_t>(config.max_batch_size()),
      {batching.preferred_batch_size().begin(), batching.preferred_batch_size().end()},
      batching.max_queue_delay_microseconds()};
  options.padding_mask = Parameter(config, "padding_mask").value_or("");
  return options;
}

void Complete(ModelConfig& config, const onnx::Sessions& graph) {
  config.set_platform("onnxruntime_onnx");
  config.set_backend("onnxruntime");
  CompleteVersionPolicy(config);
  CompleteGroups(config);
  if (config.input().empty() || config.output().empty()) {
    // Dims that are given, beside a max_batch_size of 0, may already be the whole shape.
    const auto whole = [](const auto& tensors, const std::vector<TensorSpec>& specs) {
      return std::ranges::any_of(tensors, [&](const auto& tensor) {
        const auto spec = std::ranges::find(specs, tensor.name(), &TensorSpec::name);
        return spec != specs.end() && !tensor.has_reshape() &&
               std::cmp_equal(tensor.dims_size(), spec->shape.size());
      });
    };
    if (!CanBatch(graph)) {
      if (config.max_batch_size() > 0) {
        Invalid("max_batch_size is {}, but not every tensor's first dimension is variable",
                config.max_batch_size());
      }
    } else if (config.max_batch_size() == 0 && !whole(config.input(), graph.inputs()) &&
               !whole(config.output(), graph.outputs())) {
      config.set_max_batch_size(kDefaultBatchSize);
    }
    if (config.max_batch_size() > 1) config.mutable_dynamic_batching();
  }
  const bool batches = config.max_batch_size() > 0;
  CompleteTensors(*config.mutable_input(), graph.inputs(), batches, "input");
  for (const auto& output : config.output()) graph.RefuseLeftOut(output.name());
  CompleteTensors(*config.mutable_output(), graph.outputs(), batches, "output");
  if (batches && std::ranges::any_of(config.input(), &inference::ModelInput::optional)) {
    Invalid("an input can be optional only with max_batch_size 0");
  }
  if (!config.has_dynamic_batching()) return;
  inference::DynamicBatching& batching = *config.mutable_dynamic_batching();
  if (batches && batching.preferred_batch_size().empty()) {
    batching.add_preferred_batch_size(config.max_batch_size());
  }
  CheckBatching(batching);
}

std::vector<TensorSpec> CompleteFromFile(ModelConfig& config, const std::string& path) {
  const onnx::Sessions graph(path, OptionsOf(config));
  Complete(config, graph);
  return graph.inputs();
}

}  // namespace xiyi::kserve
