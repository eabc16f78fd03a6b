// `xiyi extract`, `classify`, `explain` and `tokenize`.
#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "apps/cli/answer_forms.h"
#include "apps/cli/answerers.h"
#include "apps/cli/console.h"
#include "apps/cli/inputs.h"
#include "apps/cli/options.h"
#include "apps/cli/output.h"
#include "apps/cli/pipeline.h"
#include "apps/cli/row_days.h"
#include "base/error.h"
#include "base/json.h"
#include "service/examples.h"
#include "service/identity.h"
#include "service/writers.h"

namespace xiyi::cli {
namespace {

constexpr const char* kFormatHelp =
    "Default: pretty on a terminal, csv for a .csv file, else jsonl";

// An upgrade replaces the built-in adapter, which the user cannot then name to finish an output.
constexpr const char* kFormerBuiltInAdapter = "#4ff9536a4ceca017";

// Stored outputs know a task by its JSON without these keys, which are moved to `details`.
void MoveDetails(OrderedJson& labels, OrderedJson& details) {
  for (OrderedJson& label : labels) {
    for (const char* key : {"type", "pattern", "words", "subject"}) {
      if (!label.contains(key)) continue;
      details.push_back({label["name"], key, label[key]});
      label.erase(key);
    }
    MoveDetails(label["children"], details);
  }
}

// Stands for the examples, but for the answers that this run saves among them.
OrderedJson DigestOfExamples(const Options& options, const Task& task) {
  std::vector<ExampleFile> saved;
  std::vector<ExampleFile> others;
  for (const ExampleFile& file : options.examples.files()) {
    (IsSameFile(file.path, options.save_examples) ? saved : others).push_back(file);
  }
  const auto rows_of = [&](const std::vector<ExampleFile>& files) {
    return files.empty() ? std::vector<Example>()
                         : service::ReadExamples(Examples({}, files), task).rows;
  };
  std::vector<Example> all = rows_of(saved);
  std::erase_if(all, [](const Example& row) { return row.model_labelled || !row.labels; });
  std::ranges::move(rows_of(others), std::back_inserter(all));
  return Digest(Examples(std::move(all)).digest());
}

class Analyze {
 public:
  // `kind` is what a bare schema means.
  Analyze(CLI::App& command, TaskKind kind) : command_(command), kind_(kind) {
    CLI::App& task = task_.AddTo(command, kind == TaskKind::kClassify);
    if (kind == TaskKind::kClassify) task.require_option(0, 1);
    input_.AddTo(command);
    output_.AddTo(command, {{"rex", Format::kRex}}, kFormatHelp);
    AddAnalysisOptions(command);
    AddTodayColumn(command);
    input_.file.transcripts = true;
    AddExampleOptions(command);
  }

  int Run() {
    const Config config = ReadRunConfig(command_);
    Options options = ReadAnalysisOptions(command_);
    options.conversation |= rows::IsTranscriptFile(input_.file);
    input_.file.conversation = options.conversation;
    options.examples = Examples({}, ReadExampleFiles(command_, input_.file));
    const Task task = task_.given() ? task_.Read(kind_) : TaskOfExamples(options.examples);
    options.examples = FitInputToTask(options.examples, input_.file, task);
    // Faulty examples are refused before a model is downloaded.
    if (!options.examples.empty()) {
      TellOfExamples(service::ReadExamples(options.examples, task).rows, task);
    }
    if (kind_ == TaskKind::kClassify && task.kind() != kind_) {
      Invalid("this task is an extraction; run it with `xiyi extract`");
    }
    const Format format = output_.ChosenFormat();
    options.rex_compatible = format == Format::kRex;
    if (options.rex_compatible && !ProvenanceColumns(options).empty()) {
      Invalid("--format rex cannot say who answered, so it takes no examples and no upstream");
    }
    const std::unique_ptr<rows::Reader> reader = input_.Open();
    const std::optional<std::string> today_column = ReadTodayColumn(command_, *reader);

    service::AnalysisService analyzer(
        config, {.on_progress = config.on_progress, .texts_at_once = kRowsInFlight});
    const service::BoundTask bound = analyzer.Bind(task, WithoutIdleNearest(options));
    std::vector<std::string> columns = {format == Format::kRex ? "output" : "results", "error"};
    std::ranges::copy(ProvenanceColumns(options), std::back_inserter(columns));
    const Sheet sheet(task, options);
    if (format == Format::kCsv) columns = sheet.columns();
    for (const std::string& fault : bound.faults) Warn(fault);
    AnswererTally answerers;

    // Rows that scroll past are their own sign of progress.
    Pipeline<Outcome>::Stages stages{analyzer.texts_at_once(),
                                     !input_.text && !output_.IsTerminal()};
    stages.start_row = [&](const rows::Row& row) {
      service::BoundTask own = bound;
      try {
        if (today_column) own.options.today = DayOf(row, *today_column);
      } catch (const Error& error) {
        return FailedOutcome(error);
      }
      return Submit(analyzer, row.text, std::move(own));
    };
    stages.print = [&](const rows::Row& row, const Outcome& outcome) {
      answerers.Add(outcome);
      Print(Describe(row.text, outcome, task));
    };
    stages.render = [&](const rows::Row& row, const Outcome& outcome) {
      answerers.Add(outcome);
      if (format == Format::kCsv) return sheet.Cells(outcome);
      return format == Format::kRex ? RexJson(row.text, outcome)
                                    : service::OutcomeJson(outcome, task);
    };
    if (format != Format::kPretty) {
      rows::OutputOptions file{.added_columns = columns};
      if (format == Format::kCsv) file.optional_columns = sheet.detail_columns();
      if (!output_.IsStandard()) file.settings = Settings(config, task, options, format);
      if (config.adapter.empty()) file.former_settings["the adapter"] = kFormerBuiltInAdapter;
      file.find_mismatch = [&](const OrderedJson& added) {
        return FindForeignAnswer(added, task, options);
      };
      stages.writer = output_.OpenWriter(*reader, format, std::move(file));
    }
    const bool clean = Pipeline<Outcome>(std::move(stages)).Run(*reader);
    answerers.WarnOfUnconfirmed();
    const std::vector<std::string> unsaved = analyzer.SavingFailures();
    std::ranges::for_each(unsaved, Tell);
    return clean && bound.faults.empty() && unsaved.empty() ? 0 : kFailed;
  }

 private:
  Task TaskOfExamples(const Examples& examples) const {
    const std::vector<quality::LabelledRow> rows = LabelledRowsOf(examples.files());
    if (rows.empty()) {
      Invalid("give a task with --labels, --task, --task-file or --schema, or labelled --examples");
    }
    Tell("no task was given, so the classes are those that the examples use");
    return quality::TaskOfAnswers(rows, task_.multi);
  }

  // Stored outputs have these keys and values.
  OrderedJson Settings(const Config& config, const Task& task, const Options& options,
                       Format format) const {
    const service::AnalyzerIdentity identity = service::IdentityOf(config);
    // A record that lacks a key matches any value of it, so this tells it from one of a plain run.
    std::string command = "extract or classify";
    if (!ProvenanceColumns(options).empty()) command += " with examples or an upstream";
    const std::string today_column = Given(command_, "--today-column").value_or("");
    if (!options.today.empty() || !today_column.empty()) command += " from a given day";
    if (options.conversation) command += " in conversations";
    OrderedJson settings = CommonSettings(command.c_str(), input_.file);
    OrderedJson named = OrderedJson::parse(task.ToJson());
    OrderedJson details;
    MoveDetails(named["labels"], details);
    settings["the task"] = Digest(ToJsonLine(named));
    settings["the labels' types"] = Digest(details.is_null() ? "" : ToJsonLine(details));
    settings["--today"] = options.today.empty() ? OrderedJson() : OrderedJson(options.today);
    settings["--today-column"] = today_column.empty() ? OrderedJson() : OrderedJson(today_column);
    settings["--speaker"] = Digest(options.speaker);
    settings["--mask-upstream"] = options.ask_below && options.mask_upstream;
    settings["the model"] = Digest(identity.model);
    settings["--precision"] =
        service::NamesGpu(config.device) ? "a GPU's" : service::NameOf(config.precision);
    settings["--format"] = format == Format::kRex   ? "rex"
                           : format == Format::kCsv ? "csv"
                                                    : "jsonl";
    settings["--threshold"] =
        options.threshold ? OrderedJson(service::Rounded(*options.threshold)) : OrderedJson();
    settings["--top"] = options.top == 0 ? OrderedJson() : OrderedJson(options.top);
    settings["the examples"] = DigestOfExamples(options, task);
    settings["--nearest"] = options.nearest == 0 ? OrderedJson() : OrderedJson(options.nearest);
    settings["--ask-below"] =
        options.ask_below ? OrderedJson(service::Rounded(*options.ask_below)) : OrderedJson();
    settings["--upstream-model"] = Digest(options.ask_below ? config.upstream_model : "");
    if (identity.is_rex) {
      settings["--children-near-parent"] = config.rex_children_near_parent;
    } else {
      settings["the adapter"] = Digest(identity.adapter);
      settings["--window"] =
          task.kind() == TaskKind::kExtract ? config.extract_window : config.classify_window;
      settings["labels_per_pass"] = config.labels_per_pass;
      if (task.kind() == TaskKind::kClassify) settings["--shortlist"] = config.shortlist;
    }
    return settings;
  }

  const CLI::App& command_;
  TaskKind kind_;
  TaskOptions task_;
  Input input_;
  Output output_;
};

class Tokenize {
 public:
  explicit Tokenize(CLI::App& command) : command_(command) {
    input_.AddTo(command);
    output_.AddTo(command, {{"rex", Format::kRex}}, kFormatHelp);
    AddAnalyzerOptions(command);
  }

  int Run() const {
    const Config config = ReadRunConfig(command_);
    const Format format = output_.ChosenFormat();
    if (format == Format::kCsv) Invalid("tokenize writes no CSV");
    const std::unique_ptr<rows::Reader> reader = input_.Open();
    const service::AnalysisService analyzer(config);

    Pipeline<Tokens>::Stages stages{.show_progress = !input_.text && !output_.IsTerminal()};
    stages.start = [&](const std::string& text) {
      return std::async(std::launch::deferred, [&analyzer, text]() -> Tokens {
        try {
          return {analyzer.Tokenize(text), std::nullopt};
        } catch (const Error& error) {
          return {{}, error};
        }
      });
    };
    stages.print = [](const rows::Row& row, const Tokens& made) {
      Print(Describe(row.text, made));
    };
    stages.render = [](const rows::Row& row, const Tokens& made) {
      return TokensJson(row.text, made);
    };
    if (format != Format::kPretty) {
      rows::OutputOptions file{.added_columns = {"ids", "offsets", "tokens", "error"},
                               .settings = CommonSettings("tokenize", input_.file)};
      if (!output_.IsStandard())
        file.settings["the model"] = Digest(service::IdentityOf(config).model);
      stages.writer = output_.OpenWriter(*reader, format, std::move(file));
    }
    return Pipeline<Tokens>(std::move(stages)).Run(*reader) ? 0 : kFailed;
  }

 private:
  const CLI::App& command_;
  Input input_;
  Output output_;
};

}  // namespace

Runner SetUpExtract(CLI::App& command) { return SetUp<Analyze>(command, TaskKind::kExtract); }
Runner SetUpClassify(CLI::App& command) { return SetUp<Analyze>(command, TaskKind::kClassify); }
Runner SetUpTokenize(CLI::App& command) { return SetUp<Tokenize>(command); }

Runner SetUpExplain(CLI::App& command) {
  const auto options = std::make_shared<TaskOptions>();
  const auto format = std::make_shared<Format>(Format::kAuto);
  options->AddTo(command, true);
  AddReportFormat(command, *format);
  AddAnalyzerOptions(command);
  return [&command, options, format] {
    RefuseToWriteReadFile(command, Config());
    const std::vector<Question> questions = options->ReadAll(TaskKind::kExtract);
    std::string report = ToJsonLine(service::SchemaOf(questions)) + "\n";
    if (WantsPrettyReport(*format)) {
      report.clear();
      for (const auto& [name, task] : questions) {
        report += (questions.size() > 1 ? "[" + Printable(name) + "] " : "") + Describe(task);
      }
    }
    Print(report);
    return 0;
  };
}

}  // namespace xiyi::cli
