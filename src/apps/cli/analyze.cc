// `xiyi extract`, `classify`, `explain` and `tokenize`.
#include "apps/cli/answers.h"
#include "apps/cli/commands.h"
#include "apps/cli/inputs.h"
#include "apps/cli/output.h"
#include "apps/cli/pipeline.h"
#include "base/error.h"
#include "service/identity.h"
#include "service/writers.h"

namespace xiyi::cli {
namespace {

constexpr const char* kFormatHelp =
    "Default: pretty on a terminal, csv for a .csv file, else jsonl";

class Analyze {
 public:
  // `kind` is what a bare schema means.
  Analyze(CLI::App& command, TaskKind kind) : command_(command), kind_(kind) {
    task_.AddTo(command, kind == TaskKind::kClassify);
    input_.AddTo(command);
    output_.AddTo(command, {{"rex", Format::kRex}}, kFormatHelp);
    AddAnalysisOptions(command);
  }

  int Run() const {
    const Config config = ReadRunConfig(command_);
    Options options = ReadAnalysisOptions(command_);
    const Task task = task_.Read(kind_);
    if (kind_ == TaskKind::kClassify && task.kind() != kind_) {
      Invalid("this task is an extraction; run it with `xiyi extract`");
    }
    const Format format = output_.ChosenFormat();
    options.rex_compatible = format == Format::kRex;
    const std::unique_ptr<rows::Reader> reader = input_.Open();

    service::AnalysisService analyzer(config, {.texts_at_once = kRowsInFlight});
    const service::BoundTask bound = analyzer.Bind(task, options);
    std::vector<std::string> columns = {format == Format::kRex ? "output" : "results", "error"};
    if (format == Format::kCsv) columns = ColumnsOf(task);

    // Rows that scroll past are their own sign of progress.
    Pipeline<Outcome>::Stages stages{analyzer.texts_at_once(),
                                     !input_.text && !output_.IsTerminal()};
    stages.start = [&](const std::string& text) { return Submit(analyzer, text, bound); };
    stages.print = [&](const rows::Row& row, const Outcome& outcome) {
      Print(Describe(row.text, outcome, task));
    };
    stages.render = [&](const rows::Row& row, const Outcome& outcome) {
      if (format == Format::kCsv) return Cells(outcome, task, columns);
      return format == Format::kRex ? RexJson(row.text, outcome)
                                    : service::OutcomeJson(outcome, task);
    };
    if (format != Format::kPretty) {
      rows::OutputOptions file{.added_columns = columns};
      if (!output_.IsStandard()) file.settings = Settings(config, bound, format);
      file.find_mismatch = [&](const OrderedJson& added) { return FindForeignAnswer(added, task); };
      stages.writer = output_.OpenWriter(*reader, format, std::move(file));
    }
    return Pipeline<Outcome>(std::move(stages)).Run(*reader) ? 0 : kFailed;
  }

 private:
  // Stored outputs have these keys and values.
  OrderedJson Settings(const Config& config, const service::BoundTask& bound, Format format) const {
    const service::AnalyzerIdentity identity = service::IdentityOf(config);
    const Options& options = bound.options;
    OrderedJson settings = CommonSettings("extract or classify", input_.file);
    settings["the task"] = Digest(bound.task.ToJson());
    settings["the model"] = Digest(identity.model);
    settings["--precision"] =
        service::NamesGpu(config.device) ? "a GPU's" : service::NameOf(config.precision);
    settings["--format"] = format == Format::kRex   ? "rex"
                           : format == Format::kCsv ? "csv"
                                                    : "jsonl";
    settings["--threshold"] =
        options.threshold ? OrderedJson(service::Rounded(*options.threshold)) : OrderedJson();
    settings["--top"] = options.top == 0 ? OrderedJson() : OrderedJson(options.top);
    if (identity.is_rex) {
      settings["--children-near-parent"] = config.rex_children_near_parent;
    } else {
      settings["the adapter"] = Digest(identity.adapter);
      settings["--window"] =
          bound.task.kind() == TaskKind::kExtract ? config.extract_window : config.classify_window;
      settings["labels_per_pass"] = config.labels_per_pass;
    }
    return settings;
  }

  const CLI::App& command_;
  TaskKind kind_;
  TaskOptions task_;
  Input input_;
  Output output_;
};

class Explain {
 public:
  explicit Explain(CLI::App& command) : command_(command) {
    task_.AddTo(command, true);
    AddReportFormat(command, format_);
  }

  int Run() const {
    RefuseToWriteReadFile(command_, Config());
    const Task task = task_.Read(TaskKind::kExtract);
    Print(WantsPrettyReport(format_) ? Describe(task) : task.ToJson() + "\n");
    return 0;
  }

 private:
  const CLI::App& command_;
  TaskOptions task_;
  Format format_ = Format::kAuto;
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
Runner SetUpExplain(CLI::App& command) { return SetUp<Explain>(command); }
Runner SetUpTokenize(CLI::App& command) { return SetUp<Tokenize>(command); }

}  // namespace xiyi::cli
