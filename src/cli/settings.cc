#include "cli/settings.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "cli/progress.h"
#include "gpu/module.h"
#include "text/unicode.h"

namespace xiyi::cli {
namespace {

std::string ReadTaskFile(const std::string& path) {
  rows::Row row;
  OpenNamedFile([&] {
    return rows::OpenReader({.path = path, .format = rows::InputFormat::kText, .whole = true})
        ->Next(row);
  });
  if (!row.error.empty() || !row.warning.empty()) {
    Fail(ErrorCode::kInvalidArgument, "{} cannot be read as a task: it must be short UTF-8 text",
         path);
  }
  return row.text;
}

// A bar on a terminal, and a line for each step in a log.
void ReportLoading(std::string_view step, uint64_t done, uint64_t total) {
  static std::string last_step;
  if (step != std::exchange(last_step, step) && isatty(STDERR_FILENO) == 0) Tell(step);
  ShowProgress(step, static_cast<double>(done) / static_cast<double>(std::max<uint64_t>(total, 1)));
  if (done == total) HideProgress();
}

void Warn(std::string_view message) { Tell(Formatted("warning: {}", message)); }

}  // namespace

size_t RowsInFlight(const SemanticAnalyzer& analyzer, const Config& config) {
  return std::min(kRowsInFlight * analyzer.GetStatistics().workers, config.queue_capacity);
}

Task ReadTask(const Arguments& arguments, TaskKind kind) {
  if (arguments.labels) return Task::FromClassList(*arguments.labels, arguments.multi);
  if (arguments.schema) {
    const std::string_view given = text::Trim(*arguments.schema);
    const bool json = given.empty() || given.starts_with('{') || given.starts_with('[');
    return Task::FromSchema(json ? *arguments.schema : ReadTaskFile(*arguments.schema), kind,
                            arguments.multi);
  }
  const Task task =
      Task::FromDescription(arguments.task ? *arguments.task : ReadTaskFile(*arguments.task_file));
  return Task::FromLabels(task.labels(), task.kind(), task.multi() || arguments.multi);
}

Config ReadConfigFile(const Arguments& arguments) {
  if (arguments.config) return *arguments.config;
  if (arguments.config_file.empty()) return {};
  return OpenNamedFile([&] { return Config::FromFile(arguments.config_file); });
}

Config ReadConfig(const Arguments& arguments) {
  Config config = ReadConfigFile(arguments);
  config.model = arguments.model.value_or(config.model);
  config.adapter = arguments.adapter.value_or(config.adapter);
  config.precision = arguments.precision.value_or(config.precision);
  config.device = arguments.device.value_or(config.device);
  if (arguments.precision && !gpu::CardsNamed(config.device).empty()) {
    Fail(ErrorCode::kInvalidArgument,
         "--precision is for the CPU; a GPU computes in half precision");
  }
  config.threads = arguments.threads.value_or(config.threads);
  config.goal = arguments.goal.value_or(config.goal);
  config.workers = arguments.workers.value_or(config.workers);
  config.extract_window = arguments.window.value_or(config.extract_window);
  config.classify_window = arguments.window.value_or(config.classify_window);
  config.rex_children_near_parent |= arguments.children_near_parent;
  config.on_progress = ReportLoading;
  config.on_warning = Warn;
  return config;
}

TranslatorConfig ReadTranslatorConfig(const Arguments& arguments) {
  TranslatorConfig config = arguments.translator;
  config.model = arguments.model.value_or(config.model);
  config.precision = arguments.precision.value_or(config.precision);
  config.device = arguments.device.value_or(config.device);
  config.threads = arguments.threads.value_or(config.threads);
  config.on_progress = ReportLoading;
  config.on_warning = Warn;
  return config;
}

std::unique_ptr<rows::Reader> OpenRows(const rows::InputOptions& input) {
  return OpenNamedFile([&] { return rows::OpenReader(input); });
}

}  // namespace xiyi::cli
