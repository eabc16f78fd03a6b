#include "xiyi/c.h"

#include "apps/api/c_handles.h"
#include "files/rows/turn_list.h"
#include "service/masking.h"
#include "service/options.h"
#include "service/writers.h"

// NOLINTBEGIN(readability-identifier-naming)
struct xiyi_task {
  std::variant<xiyi::Task, xiyi::service::TaskSpec> task;  // A spec is a name.
  std::string reading = task.index() == 0 ? std::get<0>(task).ToString() : "";
};

struct xiyi_analyzer {
  std::string warnings;
  std::unique_ptr<xiyi::service::AnalysisService> service;
};

struct xiyi_masked {
  xiyi::Masked masked;
  xiyi::api::LazyJson json{};
};

// NOLINTEND(readability-identifier-naming)

namespace xiyi::api {
namespace {

static_assert(static_cast<int>(ErrorCode::kInvalidArgument) + 1 == XIYI_INVALID_ARGUMENT &&
              static_cast<int>(ErrorCode::kIncomplete) + 1 == XIYI_INCOMPLETE &&
              static_cast<int>(ErrorCode::kForbidden) + 1 == XIYI_FORBIDDEN);

// The results keep a copy of the text if it is a transcript of turns, which the caller lacks.
xiyi_results Analyzed(service::AnalysisService& analyzer, const xiyi_task& task,
                      std::string_view text, const Options& options, bool of_turns = false) {
  const auto* compiled = std::get_if<Task>(&task.task);
  service::Analyses analyses = analyzer.Run(
      {service::Texts::Borrow(text),
       compiled != nullptr
           ? analyzer.Bind(*compiled, options)
           : service::OnlyTask(analyzer.Bind(std::get<service::TaskSpec>(task.task), options)),
       options});
  Outcome& outcome = analyses.outcomes[0];
  if (outcome.error) throw Error(*outcome.error);
  std::vector<xiyi_result> views = ViewsOf(outcome.results);
  std::string answered_by(outcome.answered_by ? service::NameOf(*outcome.answered_by) : "");
  std::string warnings;
  for (const std::string& fault : analyses.tasks[0].faults) (warnings += fault) += '\n';
  if (!analyses.tasks[0].options.save_examples.empty()) {
    for (const std::string& failure : analyzer.SavingFailures()) (warnings += failure) += '\n';
  }
  return {analyses.tasks[0].task.kind(), std::move(outcome),  std::move(views),
          std::move(answered_by),        std::move(warnings), std::string(of_turns ? text : "")};
}

}  // namespace
}  // namespace xiyi::api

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

xiyi_error* xiyi_task_from_name(const char* name, xiyi_task** out) {
  return api::Guarded(out, [&] {
    return xiyi_task{service::TaskSpec{.form = service::TaskSpec::Form::kNames,
                                       .names = {api::Given(name, "name")}}};
  });
}

const char* xiyi_task_reading(const xiyi_task* task) {
  return task != nullptr ? task->reading.c_str() : "";
}

void xiyi_task_free(xiyi_task* task) { delete task; }

xiyi_error* xiyi_analyzer_new(const char* config, xiyi_analyzer** out) {
  return api::Guarded(out, [&] { return api::Loaded<xiyi_analyzer, xiyi::Config>(config); });
}

const char* xiyi_analyzer_warnings(const xiyi_analyzer* analyzer) {
  return analyzer != nullptr ? analyzer->warnings.c_str() : "";
}

void xiyi_analyzer_free(xiyi_analyzer* analyzer) { delete analyzer; }

xiyi_error* xiyi_analyze(xiyi_analyzer* analyzer, const xiyi_task* task, const char* text,
                         size_t text_size, const char* options, xiyi_results** out) {
  return api::Guarded(out, [&] {
    return api::Analyzed(*api::Given(analyzer, "analyzer")->service, *api::Given(task, "task"),
                         api::TextOf(text, text_size),
                         service::OptionsFromJson(api::ObjectOr(options)));
  });
}

xiyi_error* xiyi_analyze_turns(xiyi_analyzer* analyzer, const xiyi_task* task, const char* turns,
                               const char* options, xiyi_results** out) {
  return api::Guarded(out, [&] {
    return api::Analyzed(*api::Given(analyzer, "analyzer")->service, *api::Given(task, "task"),
                         xiyi::rows::TranscriptOfJson(api::Given(turns, "turns")),
                         service::OptionsFromJson(api::ObjectOr(options)), /*of_turns=*/true);
  });
}

const char* xiyi_results_transcript(const xiyi_results* results, size_t* size) {
  if (size != nullptr) *size = results != nullptr ? results->transcript.size() : 0;
  return results != nullptr ? results->transcript.c_str() : "";
}

size_t xiyi_results_count(const xiyi_results* results) {
  return results != nullptr ? results->views.size() : 0;
}

const xiyi_result* xiyi_results_at(const xiyi_results* results, size_t index) {
  return index < xiyi_results_count(results) ? &results->views[index] : nullptr;
}

const char* xiyi_results_json(const xiyi_results* results) {
  if (results == nullptr) return "";
  return results->json.Get(
      [&] { return service::ResultsJson(results->outcome.results, results->kind); });
}

const char* xiyi_results_answered_by(const xiyi_results* results) {
  return results != nullptr ? results->answered_by.c_str() : "";
}

const char* xiyi_results_unconfirmed(const xiyi_results* results) {
  return results != nullptr ? results->outcome.unconfirmed.c_str() : "";
}

const char* xiyi_results_nearest_json(const xiyi_results* results) {
  if (results == nullptr) return "";
  return results->nearest_json.Get([&] { return service::NearestJson(results->outcome.nearest); });
}

const char* xiyi_results_warnings(const xiyi_results* results) {
  return results != nullptr ? results->warnings.c_str() : "";
}

void xiyi_results_free(xiyi_results* results) { delete results; }

xiyi_error* xiyi_mask(xiyi_analyzer* analyzer, const char* text, size_t text_size,
                      const char* options, xiyi_masked** out) {
  return api::Guarded(out, [&] {
    const service::Masking masking{service::Texts::Borrow(api::TextOf(text, text_size)),
                                   service::MaskOptionsFromJson(api::ObjectOr(options))};
    return xiyi_masked{masking.RunOne(*api::Given(analyzer, "analyzer")->service)};
  });
}

const char* xiyi_masked_text(const xiyi_masked* masked, size_t* size) {
  if (size != nullptr) *size = masked != nullptr ? masked->masked.text.size() : 0;
  return masked != nullptr ? masked->masked.text.c_str() : "";
}

const char* xiyi_masked_json(const xiyi_masked* masked) {
  if (masked == nullptr) return "";
  return masked->json.Get([&] { return service::MaskedJson(masked->masked); });
}

void xiyi_masked_free(xiyi_masked* masked) { delete masked; }
