#pragma once

#include "cli/arguments.h"
#include "translation/languages.h"

// From the command line to a translator. A wrong call is refused before a model is loaded.
namespace xiyi::cli {

// Nothing if only the upstream server can tell.
std::optional<translation::Generation> KnownGeneration(const TranslatorConfig& config);

// ReadTranslatorConfig, but it refuses a GPU.
TranslatorConfig ReadCpuTranslatorConfig(const Arguments& arguments);

// With the glossary read, and the languages checked as far as they can be without the model.
TranslationOptions ReadTranslationOptions(const Arguments& arguments,
                                          const TranslatorConfig& config);

// Loads the model, and throws if it cannot translate with `options`.
Translator OpenTranslator(const TranslatorConfig& config, const TranslationOptions& options);

// Enough to keep every stream busy while a long row holds up the output.
size_t RowsInFlight(const TranslatorConfig& config);

}  // namespace xiyi::cli
