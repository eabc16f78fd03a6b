#include "cli/translator_options.h"

#include <cstdlib>

namespace xiyi::cli {

CLI::App& AddTranslatorOptions(CLI::App& command, TranslatorConfig& config) {
  CLI::App& group = *command.add_option_group("Translator");
  group
      .add_option("--generation", config.generation,
                  "Of HY-MT, for its prompts and languages. Default: by the model's name, else 2")
      ->check(CLI::IsMember({"1.5", "2", "3"}));
  CLI::Option* upstream =
      group
          .add_option("--upstream", config.upstream,
                      "The URL of an OpenAI-compatible server, such as vLLM, that runs the model")
          ->check([](const std::string& url) { return url.empty() ? "the URL is empty" : ""; });
  // Not envname(), by which the variable alone would need --upstream.
  if (const char* key = std::getenv("XIYI_UPSTREAM_KEY")) config.upstream_key = key;
  group.add_option("--upstream-key", config.upstream_key, "Its key. Default: $XIYI_UPSTREAM_KEY")
      ->needs(upstream);
  group.add_option("--max-streams", config.max_streams, "Passages translated at once. Default: 16")
      ->check(CLI::Range(1, 1024));
  group
      .add_option_function<size_t>(
          "--kv-cache-mb", [&config](size_t megabytes) { config.kv_cache_bytes = megabytes << 20; },
          "Memory for the keys and values of all streams. Default: 512")
      ->check(CLI::Range(1, 1 << 20));
  group
      .add_option("--passage-tokens", config.passage_tokens,
                  "Longer text is split at sentences; 128 suits small devices. Default: 256")
      ->check(CLI::Range(16, 4096));
  return group;
}

}  // namespace xiyi::cli
