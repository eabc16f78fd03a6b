#include "apps/cli/evaluate.h"

#include <algorithm>
#include <ranges>

#include "apps/cli/commands.h"
#include "apps/cli/pipeline.h"
#include "apps/cli/report.h"
#include "base/error.h"
#include "service/quality/scoreboard.h"
#include "service/quality/tasks.h"

namespace xiyi::cli {

using quality::LabelledRow;

Evaluation::Evaluation(CLI::App& command, const std::string& names) : command_(command) {
  task_options.AddTo(command, true).require_option(0, 1);
  AddRowFile(command, names, "Labelled rows: JSON Lines, CSV, TSV or xlsx", input)->required();
  GroupOf(command, "Analysis")
      .add_option("--label-column", label_column_, "The one that holds the class");
  AddReportFormat(command, format);
  AddAnalysisOptions(command);
}

std::vector<NamedFile> Evaluation::TaskFilesBeside(const std::string& path) const {
  if (task_options.given() || path.empty()) return {};
  return {{"the task file", fs::path(path).replace_extension(".task.txt")},
          {"the schema", fs::path(path).replace_extension(".schema.json")}};
}

Task Evaluation::ChooseTask(const std::string& path, std::span<const LabelledRow> rows) const {
  const LabelledRow& first =
      *std::ranges::find_if(rows, [](const LabelledRow& row) { return !row.task; });
  TaskOptions chosen = task_options;
  chosen.multi |= first.form == LabelledRow::Form::kClasses;
  if (chosen.given()) return chosen.Read(first.kind());

  const fs::path schema = fs::path(path).replace_extension(".schema.json");
  const fs::path description = fs::path(path).replace_extension(".task.txt");
  if (fs::exists(description)) {
    chosen.task_file = description;
  } else if (fs::exists(schema)) {
    chosen.schema = fs::absolute(schema);
  } else {
    Tell("no task was given, so the labels are those that the rows use");
    return quality::TaskOfAnswers(rows, chosen.multi);
  }
  Tell(Formatted("the task is in {}", chosen.task_file.value_or(schema)));
  return chosen.Read(first.kind());
}

std::vector<LabelledRow> Evaluation::Read(const std::string& path) {
  rows::InputOptions source = input;
  source.path = path;
  const std::string file = source.Name();
  const std::unique_ptr<rows::Reader> reader = OpenRows(source);
  std::vector<LabelledRow> read;
  RowMessages warnings;
  for (rows::Row row; reader->Next(row);) {
    if (!row.warning.empty()) warnings.Add(row.line, "warning: " + row.warning, file);
    try {
      read.push_back(quality::ReadLabelled(row, label_column_));
    } catch (const Error& error) {
      faults.Add(row.line, error.what(), file);
    }
  }

  if (!task_ && std::ranges::any_of(read, [](const LabelledRow& row) { return !row.task; })) {
    task_ = ChooseTask(path, read);
  }
  std::vector<LabelledRow> sound;
  quality::Unasked unasked;
  for (LabelledRow& row : read) {
    try {
      if (const std::optional<Task> task = row.task ? row.task : task_)
        quality::AssignTask(row, *task, unasked);
      if (!sound.empty() && row.kind() != sound.front().kind()) {
        Invalid("one file cannot have both spans and classes");
      }
      sound.push_back(std::move(row));
    } catch (const Error& error) {
      faults.Add(row.line, error.what(), file);
    }
  }
  for (const auto& [label, spans] : unasked | std::views::take(RowMessages::kMostTold)) {
    Tell(Formatted("{}, warning: the task has no label \"{}\", so its spans ({}) are left out",
                   file, label, spans));
  }
  const auto has_answers = [](const LabelledRow& row) { return !row.answers.empty(); };
  if (sound.empty() || (!unasked.empty() && std::ranges::none_of(sound, has_answers))) {
    Invalid("{} has no row that can be used", file);
  }
  return sound;
}

OrderedJson Evaluation::Score(const Config& config, std::span<const LabelledRow> rows) {
  const Options given = ReadAnalysisOptions(command_);
  service::AnalysisService analyzer(config);
  if (task_) analyzer.Bind(*task_, given);
  std::vector<std::future<Outcome>> outcomes;
  for (const LabelledRow& row : rows) {
    Options options = given;
    if (row.form == LabelledRow::Form::kQuestion) options.top = 1;
    try {
      // NOLINTNEXTLINE(bugprone-unchecked-optional-access): Read gave every row a task.
      outcomes.push_back(Submit(analyzer, row.text, analyzer.Bind(*row.task, options)));
    } catch (const Error& error) {
      outcomes.push_back(std::async(std::launch::deferred, [error] { return Outcome{{}, error}; }));
    }
  }
  quality::Scoreboard board(mistakes);
  for (size_t i = 0; i < rows.size(); ++i) {
    Outcome outcome = outcomes[i].get();
    // Its answers then count as missed.
    if (outcome.error) faults.Add(rows[i].line, outcome.error->what());
    board.Add(rows[i], std::move(outcome.results));
    ShowProgress("scoring", static_cast<double>(i) / static_cast<double>(rows.size()));
  }
  HideProgress();
  return board.Report();
}

namespace {

class Eval {
 public:
  explicit Eval(CLI::App& command)
      : command_(command), evaluation_(command, "--input,--data,file") {
    command.add_option("--mistakes", evaluation_.mistakes, "How many of the worst rows to show")
        ->check(CLI::Range(0, 1'000'000));
    AddTranslationOptions(command);
    GroupOf(command, "Translation")
        .add_option("--reference-column", "The one that holds the reference")
        ->type_name("TEXT");
  }

  int Run() {
    const std::string& path = evaluation_.input.path;
    ReadAnalysisOptions(command_);  // A wrong value is refused before the file is read.
    TranslationOptions options = ReadTranslationOptions(command_);
    if (!evaluation_.task_options.given()) ReadLanguagesBeside(path, options);
    const bool translates = !options.target.empty();

    OrderedJson report;
    if (translates) {
      Refuse({"Task", "Analysis", "Analyzer"}, "is not for translation");
      report = ScoreTranslator(command_, std::move(options), evaluation_);
    } else {
      Refuse({"Translation", "Translator"}, "is for translation, and needs --to");
      const Config config = ReadRunConfig(command_, evaluation_.TaskFilesBeside(path));
      report = evaluation_.Score(config, evaluation_.Read(path));
    }
    report["faulty_rows"] = evaluation_.faults.count();
    const auto describe = translates ? DescribeTranslationReport : DescribeReport;
    Print(WantsPrettyReport(evaluation_.format) ? describe(report) : ToJsonLine(report) + "\n");
    return evaluation_.faults.count() == 0 ? 0 : kFailed;
  }

 private:
  // It serves both kinds of model, and must not ignore an option of the other kind.
  void Refuse(std::initializer_list<const char*> groups, std::string_view predicate) {
    for (const char* heading : groups) RefuseOptions(GroupOf(command_, heading), predicate);
  }

  CLI::App& command_;
  Evaluation evaluation_;
};

}  // namespace

Runner SetUpEval(CLI::App& command) { return SetUp<Eval>(command); }

}  // namespace xiyi::cli
