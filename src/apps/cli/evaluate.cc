#include "apps/cli/evaluate.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "apps/cli/answerers.h"
#include "apps/cli/console.h"
#include "apps/cli/options.h"
#include "apps/cli/own_model.h"
#include "apps/cli/pipeline.h"
#include "apps/cli/reviewed_output.h"
#include "apps/cli/row_days.h"
#include "base/error.h"
#include "base/format.h"
#include "base/text/unicode.h"
#include "service/examples.h"
#include "service/writers.h"

namespace xiyi::cli {
namespace {

// Binds each distinct task once, so that examples which grow meanwhile are not prepared again.
class RowTasks {
 public:
  struct Entry {
    service::BoundTask bound;
    std::set<std::string, std::less<>> labelled_by_models{};  // Examples' texts, trimmed.
  };

  RowTasks(const service::AnalysisService& analyzer, Options options, RowMessages& faults)
      : analyzer_(analyzer), options_(std::move(options)), faults_(faults) {}

  const Entry& Get(const Task& task, bool is_question) {
    std::pair key(task.ToJson(), is_question);
    if (const auto known = entries_.find(key); known != entries_.end()) return known->second;
    Options options = options_;
    if (is_question) options.top = 1;
    std::vector<Example> examples;
    if (!options.examples.empty()) examples = service::ReadExamples(options.examples, task).rows;
    if (!options.examples.empty() && entries_.empty()) TellOfExamples(examples, task);
    Entry entry{analyzer_.Bind(task, options)};
    for (const std::string& fault : QuotedFaults(entry.bound)) faults_.Add(0, "warning: " + fault);
    for (const Example& example : examples) {
      if (example.model_labelled) entry.labelled_by_models.emplace(text::Trim(example.text));
    }
    return entries_.emplace(std::move(key), std::move(entry)).first->second;
  }

 private:
  const service::AnalysisService& analyzer_;
  Options options_;
  RowMessages& faults_;
  std::map<std::pair<std::string, bool>, Entry> entries_;
};

class Eval {
 public:
  explicit Eval(CLI::App& command)
      : command_(command), evaluation_(command, "--input,--data,file") {
    command.add_option("--mistakes", evaluation_.mistakes, "How many of the worst rows to show")
        ->check(CLI::Range(0, 1'000'000));
    GroupOf(command, "Analysis")
        .add_option("--target-precision", evaluation_.target_precision,
                    "Name the threshold that reaches this. Default: 0.9")
        ->check(Within(0.0, 1.0));
    AddTodayColumn(command);
    AddExampleOptions(command);
    AddPredictOptions(command, PredictionJob::kClassify);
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
      Refuse({"Task", "Analysis", "Examples", "Analyzer", kOwnModelGroup},
             "is not for translation");
      report = ScoreTranslator(command_, std::move(options), evaluation_);
    } else {
      Refuse({"Translation", "Translator"}, "is for translation, and needs --to");
      const Config config = ReadRunConfig(command_, evaluation_.TaskFilesBeside(path));
      report = NamesOwnModel(command_, config) ? ScoreOwnModel(command_, config, evaluation_)
                                               : ScoreAnalyzer(config);
    }
    report["faulty_rows"] = evaluation_.faults.count();
    const auto describe = translates ? DescribeTranslationReport : DescribeReport;
    Print(WantsPrettyReport(evaluation_.format) ? describe(report) : ToJsonLine(report) + "\n");
    return evaluation_.faults.count() == 0 ? 0 : kFailed;
  }

 private:
  OrderedJson ScoreAnalyzer(const Config& config) {
    const rows::InputOptions& input = evaluation_.input;
    const std::vector<ExampleFile> files = ReadExampleFiles(command_, input, InputRole::kScored);
    evaluation_.examples = Examples({}, files);
    const std::vector<quality::LabelledRow> rows = evaluation_.Read(input.path);
    if (ExamplesNameInput(command_, input)) {
      Tell(
          Formatted("{} is being scored, so only its texts serve as examples, without their labels",
                    input.Name()));
      std::vector<Example> texts;
      texts.reserve(rows.size());
      for (const quality::LabelledRow& row : rows) texts.push_back({row.text});
      evaluation_.examples = Examples(std::move(texts), files);
    }
    return evaluation_.Score(config, rows);
  }

  // It serves both kinds of model, and must not ignore an option of the other kind.
  void Refuse(std::initializer_list<const char*> groups, std::string_view predicate) {
    for (const char* heading : groups) RefuseOptions(GroupOf(command_, heading), predicate);
  }

  CLI::App& command_;
  Evaluation evaluation_;
};

}  // namespace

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
    if (examples.empty()) return quality::TaskOfAnswers(rows, chosen.multi);
    std::vector<LabelledRow> all = LabelledRowsOf(examples.files());
    all.insert(all.begin(), rows.begin(), rows.end());
    return quality::TaskOfAnswers(all, chosen.multi);
  }
  Tell(Formatted("the task is in {}", chosen.task_file.value_or(schema)));
  return chosen.Read(first.kind());
}

std::vector<LabelledRow> Evaluation::Read(const std::string& path) {
  rows::InputOptions source = input;
  source.path = path;
  source.transcripts = true;
  const std::string file = source.Name();
  ReviewedOutput output(source, label_column_);
  const std::unique_ptr<rows::Reader> reader = OpenRows(output.input());
  // An output's cells can be read only with their task.
  const Task* output_task = nullptr;
  if (output.IsOutput(*reader)) {
    const auto exists = [](const NamedFile& beside) { return fs::exists(beside.path); };
    if (!task_ && !task_options.given() && std::ranges::none_of(TaskFilesBeside(path), exists)) {
      Invalid("{} is xiyi's own output, so give the task that it was made with", file);
    }
    const LabelledRow classified{.text = {}, .form = LabelledRow::Form::kClass};
    if (!task_) task_ = ChooseTask(path, {&classified, 1});
    output_task = &*task_;
    output.ChooseClassification(*output_task);
  }
  const std::optional<std::string> today_column =
      ReadColumnOption(command_, "--today-column", *reader);
  if (own_) own_->open(*reader);
  std::vector<LabelledRow> read;
  RowMessages warnings;
  for (rows::Row row; reader->Next(row);) {
    const std::string place = row.source.empty() ? file : Formatted("{}#{}", file, row.source);
    warnings.AddWarning(row.line, row.warning, place);
    try {
      std::optional<std::string> pair = own_ ? own_->take_pair(row) : std::nullopt;
      std::optional<LabelledRow> labelled = output_task != nullptr
                                                ? output.Read(row, *output_task)
                                                : quality::ReadLabelled(row, label_column_);
      if (!labelled) continue;
      labelled->pair = std::move(pair);
      if (own_) own_->name_classes(*labelled);
      if (today_column || FindField(row, "today") != nullptr) {
        labelled->today = DayOf(row, today_column.value_or("today"));
      }
      read.push_back(std::move(*labelled));
    } catch (const Error& error) {
      faults.Add(row.line, error.what(), place);
    }
  }
  if (output_task != nullptr) output.Conclude();

  if (!task_ && std::ranges::any_of(read, [](const LabelledRow& row) { return !row.task; })) {
    task_ = ChooseTask(path, read);
  }
  std::vector<LabelledRow> sound;
  quality::Unasked unasked;
  for (LabelledRow& row : read) {
    try {
      if (const std::optional<Task> task = row.task && !own_ ? row.task : task_)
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
  Options given = ReadAnalysisOptions(command_);
  given.examples = examples;
  service::AnalysisService analyzer(config, {.on_progress = config.on_progress});
  RowTasks tasks(analyzer, WithoutIdleNearest(given), faults);
  // Rows that bring their own tasks fail one by one, unless examples fit none of them.
  const std::optional<Task> first = task_ || examples.empty() ? task_ : rows.front().task;
  if (first) tasks.Get(*first, false);

  std::vector<std::pair<const RowTasks::Entry*, std::future<Outcome>>> pending;
  for (const LabelledRow& row : rows) {
    try {
      // NOLINTNEXTLINE(bugprone-unchecked-optional-access): Read gave every row a task.
      const RowTasks::Entry& task = tasks.Get(*row.task, row.form == LabelledRow::Form::kQuestion);
      service::BoundTask bound = task.bound;
      if (!row.today.empty()) bound.options.today = row.today;
      pending.emplace_back(&task, Submit(analyzer, row.text, std::move(bound)));
    } catch (const Error& error) {
      pending.emplace_back(nullptr, FailedOutcome(error));
    }
  }

  quality::Scoreboard board(mistakes, given.threshold);
  AnswererTally answerers;
  std::map<std::string, OrderedJson> nearest;  // By text.
  size_t left_out = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    const LabelledRow& row = rows[i];
    auto& [task, future] = pending[i];
    Outcome outcome = future.get();
    ShowProgress("scoring", static_cast<double>(i) / static_cast<double>(rows.size()));
    // A model's label owes nothing to the row's, and so is scored as any answer is.
    if (outcome.answered_by == Answerer::kExample &&
        !task->labelled_by_models.contains(text::Trim(row.text))) {
      ++left_out;
      continue;
    }
    // Its answers then count as missed.
    if (outcome.error) faults.Add(row.line, outcome.error->what());
    answerers.Add(outcome);
    if (!outcome.error && !outcome.nearest.empty()) {
      nearest[row.text] = service::OutcomeJson(outcome, task->bound.task)["nearest"];
    }
    board.Add(row, std::move(outcome.results));
  }
  HideProgress();
  if (left_out > 0 && left_out == rows.size()) {
    Invalid("every row is also a labelled example, and would score itself; score other rows");
  }
  if (left_out > 0) {
    Warn(Formatted("rows that are also labelled examples are not scored: {}", left_out));
  }
  answerers.WarnOfUnconfirmed();
  for (const std::string& failure : analyzer.SavingFailures()) faults.Add(0, failure);

  OrderedJson report = board.Report(target_precision);
  for (OrderedJson& mistake : report["mistakes"]) {
    const auto found = nearest.find(mistake["text"]);
    if (found != nearest.end()) mistake["nearest"] = found->second;
  }
  if (!examples.empty()) report["rows_in_examples"] = left_out;
  if (!examples.empty() || given.ask_below) report["answered_by"] = answerers.Json();
  if (given.ask_below) {
    report["upstream_share"] =
        quality::RoundedShare(report["answered_by"]["upstream"], rows.size() - left_out);
    report["unconfirmed"] = answerers.unconfirmed();
  }
  return report;
}

Runner SetUpEval(CLI::App& command) { return SetUp<Eval>(command); }

}  // namespace xiyi::cli
