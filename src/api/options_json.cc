#include "api/options_json.h"

#include "api/settings_reader.h"
#include "translation/glossary_file.h"

namespace xiyi::api {
namespace {

// A year. Anything longer is no deadline, and might overflow the clock.
constexpr size_t kNoTimeout = size_t{365} * 24 * 3600 * 1000;

std::optional<std::chrono::steady_clock::time_point> DeadlineAfter(size_t milliseconds) {
  if (milliseconds >= kNoTimeout) return std::nullopt;
  return std::chrono::steady_clock::now() + std::chrono::milliseconds(milliseconds);
}

}  // namespace

Options OptionsFromJson(std::string_view json) {
  Options options;
  size_t timeout = kNoTimeout;
  SettingsReader("analysis")
      .Parse(json, "the options",
             {{"threshold", &options.threshold},
              {"top", &options.top},
              {"timeout_ms", &timeout},
              {"priority", &options.priority},
              {"rex_compatible", &options.rex_compatible}});
  options.deadline = DeadlineAfter(timeout);
  return options;
}

TranslationOptions TranslationOptionsFromJson(std::string_view json) {
  TranslationOptions options;
  Json glossary;
  bool sample = false;
  size_t seed = 0;
  size_t timeout = kNoTimeout;
  SettingsReader("translation")
      .Parse(json, "the options",
             {{"target", &options.target},
              {"source", &options.source},
              {"markup", &options.markup},
              {"glossary", &glossary},
              {"context", &options.context},
              {"context_sentences", &options.context_sentences},
              {"sample", &sample},
              {"seed", &seed},
              {"timeout_ms", &timeout},
              {"priority", &options.priority}});
  if (!glossary.is_null()) {
    options.glossary =
        Glossary(translation::TermsFromJson(glossary, options.source, options.target));
  }
  if (sample) options.sampling = Sampling::Published(seed);
  options.deadline = DeadlineAfter(timeout);
  return options;
}

}  // namespace xiyi::api
