#include "cli/translation_settings.h"

#include <algorithm>

#include "base/error.h"
#include "cli/settings.h"
#include "gpu/module.h"

namespace xiyi::cli {

std::optional<translation::Generation> KnownGeneration(const TranslatorConfig& config) {
  if (!config.upstream.empty() && config.model.empty() && config.generation.empty()) return {};
  return translation::GenerationOf(config.generation, config.model);
}

TranslatorConfig ReadCpuTranslatorConfig(const Arguments& arguments) {
  TranslatorConfig config = ReadTranslatorConfig(arguments);
  if (!gpu::CardsNamed(config.device).empty()) {
    Fail(ErrorCode::kInvalidArgument,
         "xiyi translates on the CPU, so leave out --device {}; for a GPU, serve the model with "
         "vLLM or the like and pass --upstream URL",
         config.device);
  }
  return config;
}

TranslationOptions ReadTranslationOptions(const Arguments& arguments,
                                          const TranslatorConfig& config) {
  TranslationOptions options = arguments.translation;
  if (options.target.empty()) {
    Fail(ErrorCode::kInvalidArgument, "name the target with --to; --list-languages shows them all");
  }
  // The third generation knows every language that the others do.
  translation::TargetLanguage(options.target,
                              KnownGeneration(config).value_or(translation::Generation::k3));
  if (!translation::SourceLanguage(options.source)) options.source.clear();
  if (!arguments.glossary_file.empty()) {
    options.glossary = OpenNamedFile([&] {
      return Glossary::FromFile(arguments.glossary_file, options.source, options.target);
    });
  }
  options.markup = arguments.markup.value_or(Markup::kText);
  if (arguments.sample) options.sampling = Sampling::Published(arguments.seed);
  return options;
}

Translator OpenTranslator(const TranslatorConfig& config, const TranslationOptions& options) {
  Translator translator(config);
  translator.TranslateBatch({}, options);
  return translator;
}

size_t RowsInFlight(const TranslatorConfig& config) {
  return std::min(std::max(kRowsInFlight, 8 * config.max_streams), config.queue_capacity / 2);
}

}  // namespace xiyi::cli
