#include "xiyi/c.h"

#include "analysis/result_tree.h"
#include "api/options_json.h"
#include "base/error.h"
#include "translation/notes.h"
#include "xiyi/analyzer.h"

// NOLINTBEGIN(readability-identifier-naming)
struct xiyi_translation {
  std::string text;
  std::string json;
};

struct xiyi_error {
  xiyi::Error error;
  std::optional<xiyi_translation> translation{};
};

struct xiyi_task {
  xiyi::Task task;
};

struct xiyi_analyzer {
  std::string warnings;
  xiyi::SemanticAnalyzer analyzer;
};

struct xiyi_results {
  std::vector<xiyi::ExtractionResult> owned;
  std::vector<xiyi_result> views;
  std::string json;
};

struct xiyi_translator {
  std::string warnings;
  xiyi::Translator translator;
};
// NOLINTEND(readability-identifier-naming)

namespace xiyi::api {
namespace {

static_assert(static_cast<int>(ErrorCode::kInvalidArgument) + 1 == XIYI_INVALID_ARGUMENT &&
              static_cast<int>(ErrorCode::kIncomplete) + 1 == XIYI_INCOMPLETE);

// Made beforehand, for when no error can be.
xiyi_error out_of_memory{{ErrorCode::kInternal, "out of memory"}};

template <typename Value>
Value* Given(Value* pointer, std::string_view name) {
  if (pointer == nullptr) Fail(ErrorCode::kInvalidArgument, "{} is NULL", name);
  return pointer;
}

std::string_view ObjectOr(const char* json) { return json != nullptr && *json != 0 ? json : "{}"; }

std::string_view TextOf(const char* text, size_t size) {
  return size == 0 ? "" : std::string_view(Given(text, "text"), size);
}

// Gives *out the handle that `make` returns. No exception gets past.
template <typename Handle, typename Make>
xiyi_error* Guarded(Handle** out, const Make& make) noexcept {
  try {
    try {
      *Given(out, "out") = nullptr;
      *out = new Handle(make());
      return nullptr;
    } catch (...) {
      return new xiyi_error{CurrentError()};
    }
  } catch (...) {
    return &out_of_memory;
  }
}

template <typename Settings>
Settings Configured(const char* json, std::string& warnings) {
  Settings settings;
  settings.Apply(ObjectOr(json));
  // It is called only while the model loads.
  settings.on_warning = [&warnings](std::string_view line) { (warnings += line) += '\n'; };
  return settings;
}

xiyi_results ResultsOf(std::vector<ExtractionResult> found, const Task& task) {
  xiyi_results results{std::move(found), {}, {}};
  results.json = ToJsonLine(analysis::ResultTree(results.owned, task));
  results.views.reserve(results.owned.size());
  for (const ExtractionResult& result : results.owned) {
    results.views.push_back({result.type.c_str(), result.start_pos, result.end_pos,
                             result.start_char, result.end_char, result.confidence, result.parent});
  }
  return results;
}

xiyi_translation HandleOf(Translation made, std::string_view source) {
  std::string json = ToJsonLine(translation::TranslationJson(made, source));
  return {std::move(made.text), std::move(json)};
}

}  // namespace
}  // namespace xiyi::api

namespace api = xiyi::api;

const char* xiyi_version() { return XIYI_VERSION; }

int32_t xiyi_error_code(const xiyi_error* error) {
  return error != nullptr ? static_cast<int32_t>(error->error.code()) + 1 : 0;
}

const char* xiyi_error_message(const xiyi_error* error) {
  return error != nullptr ? error->error.what() : "";
}

void xiyi_error_free(xiyi_error* error) {
  if (error != &api::out_of_memory) delete error;
}

xiyi_error* xiyi_task_from_description(const char* description, xiyi_task** out) {
  return api::Guarded(out, [&] {
    return xiyi_task{xiyi::Task::FromDescription(api::Given(description, "description"))};
  });
}

xiyi_error* xiyi_task_from_schema(const char* json, xiyi_task** out) {
  return api::Guarded(out,
                      [&] { return xiyi_task{xiyi::Task::FromSchema(api::Given(json, "json"))}; });
}

xiyi_error* xiyi_task_from_classes(const char* classes, int32_t multi, xiyi_task** out) {
  return api::Guarded(out, [&] {
    return xiyi_task{xiyi::Task::FromClassList(api::Given(classes, "classes"), multi != 0)};
  });
}

void xiyi_task_free(xiyi_task* task) { delete task; }

xiyi_error* xiyi_analyzer_new(const char* config, xiyi_analyzer** out) {
  return api::Guarded(out, [&] {
    std::string warnings;
    xiyi::SemanticAnalyzer analyzer(api::Configured<xiyi::Config>(config, warnings));
    return xiyi_analyzer{std::move(warnings), std::move(analyzer)};
  });
}

const char* xiyi_analyzer_warnings(const xiyi_analyzer* analyzer) {
  return analyzer != nullptr ? analyzer->warnings.c_str() : "";
}

void xiyi_analyzer_free(xiyi_analyzer* analyzer) { delete analyzer; }

xiyi_error* xiyi_analyze(xiyi_analyzer* analyzer, const xiyi_task* task, const char* text,
                         size_t text_size, const char* options, xiyi_results** out) {
  return api::Guarded(out, [&] {
    const xiyi::Task& compiled = api::Given(task, "task")->task;
    return api::ResultsOf(api::Given(analyzer, "analyzer")
                              ->analyzer.Analyze(api::TextOf(text, text_size), compiled,
                                                 api::OptionsFromJson(api::ObjectOr(options))),
                          compiled);
  });
}

size_t xiyi_results_count(const xiyi_results* results) {
  return results != nullptr ? results->views.size() : 0;
}

const xiyi_result* xiyi_results_at(const xiyi_results* results, size_t index) {
  return index < xiyi_results_count(results) ? &results->views[index] : nullptr;
}

const char* xiyi_results_json(const xiyi_results* results) {
  return results != nullptr ? results->json.c_str() : "";
}

void xiyi_results_free(xiyi_results* results) { delete results; }

xiyi_error* xiyi_translator_new(const char* config, xiyi_translator** out) {
  return api::Guarded(out, [&] {
    std::string warnings;
    xiyi::Translator translator(api::Configured<xiyi::TranslatorConfig>(config, warnings));
    return xiyi_translator{std::move(warnings), std::move(translator)};
  });
}

const char* xiyi_translator_warnings(const xiyi_translator* translator) {
  return translator != nullptr ? translator->warnings.c_str() : "";
}

void xiyi_translator_free(xiyi_translator* translator) { delete translator; }

xiyi_error* xiyi_translate(xiyi_translator* translator, const char* text, size_t text_size,
                           const char* options, xiyi_translation** out) {
  std::optional<xiyi_translation> incomplete;
  xiyi_error* error = api::Guarded(out, [&] {
    const std::string_view source = api::TextOf(text, text_size);
    try {
      return api::HandleOf(api::Given(translator, "translator")
                               ->translator.Translate(
                                   source, api::TranslationOptionsFromJson(api::ObjectOr(options))),
                           source);
    } catch (const xiyi::IncompleteTranslation& thrown) {
      incomplete = api::HandleOf(thrown.translation(), source);
      throw;
    }
  });
  if (xiyi_error_code(error) == XIYI_INCOMPLETE) error->translation = std::move(incomplete);
  return error;
}

const xiyi_translation* xiyi_error_translation(const xiyi_error* error) {
  return error != nullptr && error->translation ? &*error->translation : nullptr;
}

const char* xiyi_translation_text(const xiyi_translation* translation, size_t* size) {
  if (size != nullptr) *size = translation != nullptr ? translation->text.size() : 0;
  return translation != nullptr ? translation->text.c_str() : "";
}

const char* xiyi_translation_json(const xiyi_translation* translation) {
  return translation != nullptr ? translation->json.c_str() : "";
}

void xiyi_translation_free(xiyi_translation* translation) { delete translation; }
