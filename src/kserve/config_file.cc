#include "kserve/config_file.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/json/json.h>
#include <google/protobuf/text_format.h>

#include "base/error.h"
#include "kserve/model_config.pb.h"
#include "text/bom.h"
#include "text/unicode.h"

namespace xiyi::kserve {
namespace {

namespace protobuf = google::protobuf;
using inference::ModelConfig;

constexpr size_t kMaxConfigBytes = 4 << 20;
constexpr int kMaxConfigDepth = 32;

void RefuseIf(bool present, std::string_view setting) {
  if (present) Fail(ErrorCode::kInvalidArgument, "{} is not supported by xiyi", setting);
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

// `parse(lenient, config)` returns its error. The lenient pass comes first, so that a refused
// setting is named, and not some field inside it.
template <typename Parse>
ConfigPointer ParseTwice(const Parse& parse) {
  auto config = std::make_shared<ModelConfig>();
  for (const bool lenient : {true, false}) {
    config->Clear();
    if (const std::string error = parse(lenient, *config); !error.empty()) {
      Fail(ErrorCode::kInvalidArgument, "the configuration cannot be read: {}", error);
    }
    RefuseUnsupported(*config);
  }
  return config;
}

}  // namespace

ConfigPointer ParseConfigText(std::string_view text) {
  if (!text::IsValidUtf8(text)) {
    Fail(ErrorCode::kInvalidArgument, "the configuration is not UTF-8; save it in that encoding");
  }
  return ParseTwice([&](bool lenient, ModelConfig& config) {
    FirstError error;
    protobuf::TextFormat::Parser parser;
    parser.RecordErrorsTo(&error);
    parser.SetRecursionLimit(kMaxConfigDepth);
    parser.AllowUnknownField(lenient);
    if (parser.ParseFromString(text::WithoutBom(text), &config)) return std::string();
    return error.text.empty() ? "it is not in protobuf's text format" : error.text;
  });
}

ConfigPointer ParseConfigJson(std::string_view json) {
  CheckRange("the configuration's size in bytes", json.size(), 1, kMaxConfigBytes);
  return ParseTwice([&](bool lenient, ModelConfig& config) {
    protobuf::json::ParseOptions options;
    options.ignore_unknown_fields = lenient;
    return std::string(protobuf::json::JsonStringToMessage(json, &config, options).message());
  });
}

ConfigPointer ReadConfigFile(const fs::path& path) {
  return ParseConfigText(fs::exists(path) ? ReadFile(path, kMaxConfigBytes) : "");
}

ConfigPointer BuiltInConfig(std::string_view text) {
  ConfigPointer config = ParseConfigText(text);
  config->set_platform("xiyi");
  config->set_backend("xiyi");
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

}  // namespace xiyi::kserve
