// `xiyi extract` and `classify`.
#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "apps/cli/answer_forms.h"
#include "apps/cli/answerers.h"
#include "apps/cli/csv_columns.h"
#include "apps/cli/pipeline.h"
#include "apps/cli/predict.h"
#include "apps/cli/row_days.h"
#include "apps/cli/run_settings.h"
#include "apps/cli/run_tasks.h"
#include "apps/cli/workbook_output.h"
#include "base/error.h"
#include "service/provenance.h"
#include "service/report/columns.h"
#include "service/writers.h"

namespace xiyi::cli {
namespace {

// What the tasks made of one row.
struct RowAnalyses {
  // The outcome of a lone task, even if the row never reached it.
  Outcome Only() const {
    return analyses.outcomes.empty() ? Outcome{{}, error} : analyses.outcomes[0];
  }

  service::Analyses analyses{service::Texts(std::string())};  // It has no outcomes if none was run.
  std::optional<Error> error{};  // Its code is kIncomplete if some tasks did answer.
};

std::optional<Error> FailureOf(const service::Analyses& analyses) {
  if (analyses.outcomes.empty()) return analyses.error;
  if (analyses.outcomes.size() == 1) return analyses.outcomes[0].error;
  std::vector<std::pair<std::string, std::string>> failures;
  const size_t tasks = analyses.tasks.size();
  for (size_t task = 0; task < tasks; ++task) {
    const std::optional<Error>& error = analyses.Of(0, task).error;
    if (error) failures.emplace_back(analyses.tasks[task].name, error->what());
  }
  if (failures.empty()) return std::nullopt;
  return Error(
      failures.size() < tasks ? ErrorCode::kIncomplete : analyses.outcomes[0].error->code(),
      report::JoinFailures(failures, tasks));
}

std::future<RowAnalyses> StartRow(service::AnalysisService& analyzer, const rows::Row& row,
                                  std::vector<service::BoundTask> tasks,
                                  const std::optional<std::string>& today_column) {
  auto [done, future] = service::Promise<RowAnalyses>();
  try {
    for (service::BoundTask& task : tasks) {
      if (today_column) task.options.today = DayOf(row, *today_column);
      task.options.conversation |= row.transcript;
    }
  } catch (const Error& error) {
    done({.error = error});
    return std::move(future);
  }
  analyzer.Submit({service::Texts(row.text), std::move(tasks)},
                  [set = std::move(done)](service::Analyses all) {
                    std::optional<Error> error = FailureOf(all);
                    set({std::move(all), std::move(error)});
                  });
  return std::move(future);
}

// What a format adds to a row of a file.
struct RowForm {
  rows::OutputOptions file;
  std::function<OrderedJson(const rows::Row&, const RowAnalyses&)> render{};
};

RowForm FormOfOneTask(const service::TaskEntry& named, Format format, bool conversations) {
  const auto& [name, task, options] = named;
  RowForm form{{.find_mismatch = [&named](const OrderedJson& added) {
    return FindForeignAnswer(added, named.task, named.options);
  }}};
  if (format == Format::kCsv) {
    const TaskColumns table(task, options, conversations || options.conversation);
    form.file.added_columns = table.columns();
    form.file.optional_columns = table.detail_columns();
    form.render = [table](const rows::Row& /*row*/, const RowAnalyses& made) {
      return table.Cells(made.Only(), service::IsByModelLabelledExample(made.analyses, 0, 0));
    };
    return form;
  }
  form.file.added_columns = {format == Format::kRex ? "output" : "results", "error"};
  std::ranges::copy(ProvenanceColumns(options), std::back_inserter(form.file.added_columns));
  form.render = [&named, format](const rows::Row& row, const RowAnalyses& made) {
    return format == Format::kRex ? RexJson(row.text, made.Only())
                                  : service::OutcomeJson(made.Only(), named.task);
  };
  return form;
}

RowForm FormOfNamedTasks(std::span<const service::TaskEntry> tasks, Format format,
                         bool conversations) {
  RowForm form{
      {.added_columns = {"tasks", "error"}, .find_mismatch = [tasks](const OrderedJson& added) {
         return FindForeignAnswers(added, tasks);
       }}};
  if (format == Format::kCsv) {
    const NamedTaskColumns table(tasks, conversations);
    form.file.added_columns = table.columns();
    form.file.find_mismatch = {};  // The header shows the tasks.
    form.render = [table](const rows::Row& /*row*/, const RowAnalyses& made) {
      OrderedJson cells = table.Cells(made.analyses);
      if (made.error) cells["error"] = made.error->what();
      return cells;
    };
    return form;
  }
  form.render = [format](const rows::Row& /*row*/, const RowAnalyses& made) -> OrderedJson {
    if (made.analyses.outcomes.empty()) return {{"error", made.error->what()}};
    OrderedJson answers = service::AnswersJson(made.analyses, 0, true);
    for (size_t i = 0; format == Format::kWorkbook && i < made.analyses.tasks.size(); ++i) {
      if (!service::IsByModelLabelledExample(made.analyses, 0, i)) continue;
      answers["tasks"][made.analyses.tasks[i].title()]["answered_by"] =
          report::kByModelLabelledExample;
    }
    return answers;
  };
  return form;
}

class Analyze {
 public:
  // `kind` is what a bare schema means.
  Analyze(CLI::App& command, TaskKind kind) : command_(command), kind_(kind) {
    CLI::App& task = *task_.AddTo(command, kind == TaskKind::kClassify).require_option(0, 1);
    input_.AddTo(command);
    output_.takes_workbooks = true;
    output_.AddTo(command, {{"rex", Format::kRex}}, kFormatsWithWorkbooks);
    AddAnalysisOptions(command);
    AddTodayColumn(command);
    input_.file.transcripts = true;
    AddExampleOptions(command);
    AddTasksOption(command, task);
    AddPredictOptions(command, job());
  }

  int Run() {
    const Config config = ReadRunConfig(command_);
    if (NamesOwnModel(command_, config)) return RunOwnModel(config);
    RequireTask(config);
    format_ = output_.ChosenFormat();
    tasks_ = ReadRunTasks(command_, config, task_, kind_, input_.file);
    if (format_ == Format::kRex) PrepareRexFormat();
    if (format_ == Format::kWorkbook) PrepareWorkbook();
    const std::unique_ptr<rows::Reader> reader = input_.Open();
    today_column_ = ReadColumnOption(command_, "--today-column", *reader);

    service::AnalysisService analyzer(
        config, {.on_progress = config.on_progress, .texts_at_once = kRowsInFlight});
    const bool documents = rows::IsDocuments(input_.file);
    RowForm form = tasks_.by_name || workbook_ ? FormOfNamedTasks(tasks_.each, format_, documents)
                                               : FormOfOneTask(tasks_.each[0], format_, documents);
    if (!output_.IsStandard()) {
      SetRunSettings(command_, config, tasks_, input_.file, format_, form.file);
    }
    if (workbook_ && workbook_->IsComplete(form.file.settings)) return 0;
    const std::vector<service::BoundTask> bound = BindTasks(analyzer);

    const bool clean = AnswerRows(analyzer, bound, *reader, std::move(form));
    const std::vector<std::string> unsaved = analyzer.SavingFailures();
    std::ranges::for_each(unsaved, Tell);
    const auto is_sound = [](const service::BoundTask& task) { return task.faults.empty(); };
    return clean && std::ranges::all_of(bound, is_sound) && unsaved.empty() ? 0 : kFailed;
  }

 private:
  PredictionJob job() const {
    return kind_ == TaskKind::kClassify ? PredictionJob::kClassify : PredictionJob::kExtract;
  }

  void RequireTask(const Config& config) const {
    const bool classes = kind_ == TaskKind::kClassify;
    if (task_.given() || Given(command_, "--tasks") || (classes && Given(command_, "--examples")))
      return;
    Invalid(
        "give a task with {}--task, --task-file, --schema or --tasks{}; or name a --model that has "
        "labels of its own{}",
        classes ? "--labels, " : "", classes ? ", or labelled --examples" : "",
        config.adapter.empty() ? "" : ", and no adapter");
  }

  int RunOwnModel(const Config& config) {
    // With tasks, these may be meant for the examples.
    for (const char* flag : {"--column", "--encoding"}) {
      if (Given(command_, flag) && input_.file.path.empty()) Invalid("{} requires --input", flag);
    }
    return PredictRows(command_, config, job(), input_, output_);
  }

  void PrepareRexFormat() {
    if (tasks_.by_name) Invalid("--format rex takes one task, and no --tasks");
    Options& options = tasks_.each[0].options;
    options.rex_compatible = true;
    if (!ProvenanceColumns(options).empty()) {
      Invalid("--format rex cannot say who answered, so it takes no examples and no upstream");
    }
  }

  void PrepareWorkbook() {
    // So the same command finds the classes in the corrected workbook.
    if (const auto column = Given(command_, "--label-column"); column && !tasks_.by_name) {
      tasks_.each[0].name = *column;
    }
    workbook_.emplace(input_, output_).PlanColumns(tasks_.each);
  }

  std::vector<service::BoundTask> BindTasks(const service::AnalysisService& analyzer) const {
    std::vector<service::BoundTask> bound;
    bound.reserve(tasks_.each.size());
    for (const service::TaskEntry& named : tasks_.each) {
      const auto bind = [&] {
        return analyzer.Bind(named.task, WithoutIdleNearest(named.options));
      };
      const std::string title = Formatted("task \"{}\"", named.name);
      bound.push_back(tasks_.by_name ? WithPrefix(title, bind) : bind());
      bound.back().name = named.name;
      for (const std::string& fault : QuotedFaults(bound.back())) {
        Warn(tasks_.by_name ? Formatted("{}: {}", title, fault) : fault);
      }
    }
    return bound;
  }

  // Returns whether the output holds every row, and none has an error.
  bool AnswerRows(service::AnalysisService& analyzer, const std::vector<service::BoundTask>& bound,
                  rows::Reader& reader, RowForm form) const {
    AnswererTally answerers;
    const auto count = [&](const RowAnalyses& made) {
      for (const Outcome& outcome : made.analyses.outcomes) answerers.Add(outcome);
    };
    // Rows that scroll past are their own sign of progress.
    Pipeline<RowAnalyses>::Stages stages{analyzer.texts_at_once(),
                                         !input_.text && !output_.IsTerminal()};
    stages.start_row = [&](const rows::Row& row) {
      return StartRow(analyzer, row, bound, today_column_);
    };
    std::string source;
    stages.print = [&](const rows::Row& row, const RowAnalyses& made) {
      count(made);
      if (std::exchange(source, row.source) != row.source) Print(DescribeSource(source));
      Print(tasks_.by_name && !made.analyses.outcomes.empty()
                ? Describe(row.text, made.analyses)
                : Describe(row.text, made.Only(), bound[0].task));
    };
    stages.render = [&](const rows::Row& row, const RowAnalyses& made) {
      count(made);
      return form.render(row, made);
    };
    if (workbook_) {
      stages.writer = workbook_->OpenWriter(std::move(form.file), {"day", today_column_});
    } else if (format_ != Format::kPretty) {
      stages.writer = output_.OpenWriter(reader, format_, std::move(form.file));
    }
    const bool clean = Pipeline<RowAnalyses>(std::move(stages)).Run(reader);
    answerers.WarnOfUnconfirmed();
    return clean;
  }

  CLI::App& command_;
  TaskKind kind_;
  TaskOptions task_;
  Input input_;
  Output output_;

  // Run() sets these.
  Format format_ = Format::kAuto;
  RunTasks tasks_;
  std::optional<std::string> today_column_;
  std::optional<WorkbookOutput> workbook_;
};

}  // namespace

Runner SetUpExtract(CLI::App& command) { return SetUp<Analyze>(command, TaskKind::kExtract); }
Runner SetUpClassify(CLI::App& command) { return SetUp<Analyze>(command, TaskKind::kClassify); }

}  // namespace xiyi::cli
