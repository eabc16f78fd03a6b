#pragma once

#include "base/file.h"
#include "service/fields.h"
#include "xiyi/config.h"
#include "xiyi/options.h"
#include "xiyi/translator.h"

// The table of each options struct. A table points into its struct, which must outlive it.
namespace xiyi::service {

Fields FieldsOf(Config& config);
Fields FieldsOf(TranslatorConfig& config);
// Those that a request over the network may set.
Fields FieldsOf(Options& options);
// With those that name files, for named tasks and callers in this process. The relative paths of
// examples start at `folder`.
Fields LocalFieldsOf(Options& options, const fs::path& folder = {});

// Translation options as a request words them.
struct TranslationArguments {
  // Reads the glossary, which needs the languages, and chooses the sampling.
  TranslationOptions Resolve() const;

  TranslationOptions options;
  std::string glossary;  // JSON.
  bool sample = false;
  size_t seed = 0;
};
Fields FieldsOf(TranslationArguments& arguments);

Fields FieldsOf(FileOptions& options);

// The fields that any call has. Its timeout counts from `start`.
template <typename PublicOptions>
Fields CallFieldsOf(PublicOptions& options, Clock::time_point start = Clock::now()) {
  return {{"timeout_ms", Field::Timeout{&options.deadline, start}},
          {"priority", &options.priority, {-100, 100}}};
}

std::string IsoDay(std::chrono::year_month_day day);
// The date that Options::today means at present, or nothing if it is empty. Throws if it is none.
std::string SettledDay(std::string_view today);

// Whether a `device` setting names GPUs. Throws if it cannot be read.
bool NamesGpu(const std::string& device);

// For callers in this process, who may also name files.
Options OptionsFromJson(std::string_view json);
TranslationOptions TranslationOptionsFromJson(std::string_view json);

// From {"term": "translation"}, or an array of pairs or of objects. The languages may be empty.
Glossary GlossaryFromJson(std::string_view json, std::string_view source, std::string_view target);

}  // namespace xiyi::service
