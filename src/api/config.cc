#include "xiyi/config.h"

#include "api/settings_reader.h"
#include "base/file.h"
#include "xiyi/translator_config.h"

namespace xiyi {
namespace {

constexpr size_t kMaxConfigBytes = 1 << 20;

void ReadConfig(std::string_view json, const std::string& origin, Config& config) {
  api::SettingsReader(origin).Parse(json, "the configuration",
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
}

}  // namespace

Config Config::FromFile(const std::string& path) {
  Config config;
  ReadConfig(ReadFile(path, kMaxConfigBytes), path, config);

  const fs::path folder = fs::path(path).parent_path();
  for (std::string* setting : {&config.adapter, &config.cache_dir}) {
    if (!setting->empty()) *setting = folder / *setting;
  }
  std::error_code ignored;
  const bool named = config.model.empty() || config.model == "default" || config.model == "rex";
  if (!named && fs::exists(folder / config.model, ignored)) config.model = folder / config.model;
  return config;
}

void Config::Apply(std::string_view json) { ReadConfig(json, "analyzer", *this); }

void TranslatorConfig::Apply(std::string_view json) {
  api::SettingsReader("translator")
      .Parse(json, "the configuration",
             {{"model", &model},
              {"generation", &generation},
              {"upstream", &upstream},
              {"upstream_key", &upstream_key},
              {"precision", &precision},
              {"device", &device},
              {"threads", &threads},
              {"instruction_set", &instruction_set},
              {"cache_dir", &cache_dir},
              {"verify_cache", &verify_cache},
              {"max_streams", &max_streams},
              {"batch_tokens", &batch_tokens},
              {"kv_cache_bytes", &kv_cache_bytes},
              {"queue_capacity", &queue_capacity},
              {"passage_tokens", &passage_tokens},
              {"max_text_bytes", &max_text_bytes}});
}

}  // namespace xiyi
