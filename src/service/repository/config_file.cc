#include "service/repository/config_file.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/json/json.h>
#include <google/protobuf/text_format.h>

#include "base/error.h"
#include "base/text/bom.h"
#include "base/text/unicode.h"
#include "service/repository/model_config.pb.h"

namespace xiyi::kserve {
namespace {

namespace protobuf = google::protobuf;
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
