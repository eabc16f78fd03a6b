#include "xiyi/config.h"

#include <map>
#include <variant>

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"

namespace xiyi {
namespace {

constexpr size_t kMaxConfigBytes = 1 << 20;

using Field = std::variant<std::string*, size_t*, bool*, Precision*, Goal*, Limits*, Batching*,
                           std::vector<size_t>*>;

class ConfigReader {
 public:
  explicit ConfigReader(std::string file) : file_(std::move(file)) {}

  void ReadObject(const Json& object, std::string_view name,
                  const std::map<std::string_view, Field>& fields) const {
    Check(object.is_object(), name, "a JSON object");
    for (const auto& item : object.items()) {
      const auto field = fields.find(item.key());
      if (field == fields.end()) {
        std::string known;
        for (const auto& [key, unused] : fields) known += Formatted(" {}", key);
        Fail(ErrorCode::kInvalidArgument, "{}: {} has an unknown key \"{}\"; the keys are:{}",
             file_, name, item.key(), known);
      }
      std::visit([&](auto* target) { Read(item.value(), item.key(), *target); }, field->second);
    }
  }

 private:
  void Check(bool valid, std::string_view name, std::string_view needed) const {
    if (!valid) Fail(ErrorCode::kInvalidArgument, "{}: {} must be {}", file_, name, needed);
  }

  void Read(const Json& value, std::string_view name, std::string& target) const {
    Check(value.is_string(), name, "a string");
    target = value;
  }

  void Read(const Json& value, std::string_view name, size_t& target) const {
    Check(value.is_number_unsigned(), name,
          "a whole number from 0, without quotes or a decimal point");
    target = value;
  }

  void Read(const Json& value, std::string_view name, bool& target) const {
    Check(value.is_boolean(), name, "true or false");
    target = value;
  }

  void Read(const Json& value, std::string_view name, Precision& target) const {
    Check(value == "int8" || value == "fp32", name, R"("int8" or "fp32")");
    target = value == "int8" ? Precision::kInt8 : Precision::kFp32;
  }

  void Read(const Json& value, std::string_view name, Goal& target) const {
    Check(value == "latency" || value == "throughput", name, R"("latency" or "throughput")");
    target = value == "latency" ? Goal::kLatency : Goal::kThroughput;
  }

  void Read(const Json& value, std::string_view name, Limits& limits) const {
    ReadObject(value, name,
               {{"max_text_bytes", &limits.max_text_bytes},
                {"max_labels", &limits.max_labels},
                {"max_depth", &limits.max_depth},
                {"max_fan_out", &limits.max_fan_out},
                {"max_spans", &limits.max_spans}});
  }

  void Read(const Json& value, std::string_view name, std::vector<size_t>& target) const {
    Check(value.is_array(), name, "an array");
    for (const Json& item : value) Read(item, name, target.emplace_back());
  }

  void Read(const Json& value, std::string_view name, Batching& batching) const {
    ReadObject(value, name,
               {{"max_batch_size", &batching.max_batch_size},
                {"preferred_batch_sizes", &batching.preferred_batch_sizes},
                {"queue_delay_microseconds", &batching.queue_delay_microseconds}});
  }

  std::string file_;
};

}  // namespace

Config Config::FromFile(const std::string& path) {
  Config config;
  ConfigReader(path).ReadObject(
      ParseJson(ReadFile(path, kMaxConfigBytes), path, ErrorCode::kInvalidArgument),
      "the configuration",
      {{"model", &config.model},
       {"adapter", &config.adapter},
       {"precision", &config.precision},
       {"device", &config.device},
       {"threads", &config.threads},
       {"goal", &config.goal},
       {"workers", &config.workers},
       {"pin_threads", &config.pin_threads},
       {"instruction_set", &config.instruction_set},
       {"cache_dir", &config.cache_dir},
       {"verify_cache", &config.verify_cache},
       {"batch_tokens", &config.batch_tokens},
       {"gpu_batch_tokens", &config.gpu_batch_tokens},
       {"batching", &config.batching},
       {"queue_capacity", &config.queue_capacity},
       {"extract_window", &config.extract_window},
       {"classify_window", &config.classify_window},
       {"labels_per_pass", &config.labels_per_pass},
       {"rex_children_near_parent", &config.rex_children_near_parent},
       {"limits", &config.limits}});

  const fs::path folder = fs::path(path).parent_path();
  for (std::string* setting : {&config.adapter, &config.cache_dir}) {
    if (!setting->empty()) *setting = folder / *setting;
  }
  std::error_code ignored;
  const bool named = config.model.empty() || config.model == "default" || config.model == "rex";
  if (!named && fs::exists(folder / config.model, ignored)) config.model = folder / config.model;
  return config;
}

}  // namespace xiyi
