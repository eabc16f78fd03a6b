#include "cli/commands.h"

#include <strings.h>
#include <unistd.h>

#include <algorithm>

#include "analysis/engine.h"
#include "base/error.h"
#include "cli/answers.h"
#include "cli/pipeline.h"
#include "cli/pretty.h"
#include "cli/progress.h"
#include "xiyi/analyzer.h"

namespace xiyi::cli {
namespace {

// Enough short rows to fill the next batch while one runs.
constexpr size_t kRowsInFlight = 128;

// A file that the caller names and that cannot be opened is a wrong call.
template <typename Open>
auto OpenNamedFile(const Open& open) {
  try {
    return open();
  } catch (const Error& error) {
    throw Error(ErrorCode::kInvalidArgument, error.what());
  }
}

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

// A bar on a terminal, and a line for each step in a log.
void ReportLoading(std::string_view step, uint64_t done, uint64_t total) {
  static std::string last_step;
  if (step != std::exchange(last_step, step) && isatty(STDERR_FILENO) == 0) Tell(step);
  ShowProgress(step, static_cast<double>(done) / static_cast<double>(std::max<uint64_t>(total, 1)));
  if (done == total) HideProgress();
}

Config ReadConfig(const Arguments& arguments) {
  Config config;
  if (!arguments.config_file.empty()) {
    config = OpenNamedFile([&] { return Config::FromFile(arguments.config_file); });
  }
  config.model = arguments.model.value_or(config.model);
  config.adapter = arguments.adapter.value_or(config.adapter);
  config.precision = arguments.precision.value_or(config.precision);
  config.threads = arguments.threads.value_or(config.threads);
  config.extract_window = arguments.window.value_or(config.extract_window);
  config.classify_window = arguments.window.value_or(config.classify_window);
  config.rex_children_near_parent |= arguments.children_near_parent;
  config.on_progress = ReportLoading;
  config.on_warning = [](std::string_view message) { Tell(std::format("warning: {}", message)); };
  return config;
}

bool WritesToTerminal(const Arguments& arguments) {
  return (arguments.output.empty() || arguments.output == "-") && isatty(STDOUT_FILENO) != 0;
}

Format FormatOf(const Arguments& arguments) {
  const auto named = [&](const char* extension) {
    return strcasecmp(fs::path(arguments.output).extension().c_str(), extension) == 0;
  };
  if (named(".xlsx") || named(".xls")) {
    Fail(ErrorCode::kInvalidArgument, "xiyi writes no workbooks; Excel opens a .csv --output");
  }
  if (arguments.format == Format::kPretty && !arguments.output.empty()) {
    Fail(ErrorCode::kInvalidArgument,
         "--format pretty is for the screen; --output takes jsonl or csv");
  }
  if (arguments.format != Format::kAuto) return arguments.format;
  if (WritesToTerminal(arguments)) return Format::kPretty;
  return named(".csv") ? Format::kCsv : Format::kJsonLines;
}

// The text on the command line, as a file of one row.
class ArgumentReader final : public rows::Reader {
 public:
  explicit ArgumentReader(std::string text) : text_(std::move(text)) {}

  bool Next(rows::Row& row) override {
    if (!text_) return false;
    row = {};
    row.text = *std::exchange(text_, std::nullopt);
    row.fields["text"] = row.text;
    return true;
  }
  const std::vector<std::string>& columns() const override { return columns_; }
  std::optional<double> FractionRead() const override { return std::nullopt; }

 private:
  std::optional<std::string> text_;
  std::vector<std::string> columns_ = {"text"};
};

std::unique_ptr<rows::Reader> OpenInput(const Arguments& arguments) {
  if (arguments.text) return std::make_unique<ArgumentReader>(*arguments.text);
  if (arguments.input.path.empty()) {
    Fail(ErrorCode::kInvalidArgument, "give a text, or --input FILE (- for standard input)");
  }
  return OpenNamedFile([&] { return rows::OpenReader(arguments.input); });
}

// Call it last, since it empties the output.
int AnswerInput(const Arguments& arguments, rows::Reader& reader, Format format,
                const std::vector<std::string>& keys, size_t in_flight, const StartAnswer& start) {
  const std::unique_ptr<rows::Writer> writer =
      format == Format::kPretty
          ? OpenPrettyWriter()
          : rows::OpenWriter({.path = arguments.output,
                              .format = format == Format::kCsv ? rows::OutputFormat::kCsv
                                                               : rows::OutputFormat::kJsonLines,
                              .input_columns = reader.columns(),
                              .added_columns = keys,
                              .resume = arguments.resume,
                              .input_path = arguments.input.path});
  // Rows that scroll past are their own sign of progress.
  const bool show_progress = !arguments.text && !WritesToTerminal(arguments);
  return AnswerRows(reader, *writer, start, in_flight, show_progress) == 0 ? 0 : kFailed;
}

}  // namespace

int Analyze(const Arguments& arguments, TaskKind kind) {
  const Task task = ReadTask(arguments, kind);
  if (kind == TaskKind::kClassify && task.kind() != kind) {
    Fail(ErrorCode::kInvalidArgument, "this task is an extraction; run it with `xiyi extract`");
  }
  const Format format = FormatOf(arguments);
  const Config config = ReadConfig(arguments);
  const std::unique_ptr<rows::Reader> reader = OpenInput(arguments);
  Options options = arguments.options;
  options.rex_compatible = format == Format::kRex;

  SemanticAnalyzer analyzer(config);
  analyzer.Validate(task, options);
  const AnswerFormat answers(format, task);
  const auto start = [&](const std::string& text) {
    // Deferred, so that the writing thread renders it and the model's goes on.
    return std::async(std::launch::deferred,
                      [&answers, outcome = analyzer.Submit(text, task, options)]() mutable {
                        return answers.Render(outcome.get());
                      });
  };
  return AnswerInput(arguments, *reader, format, answers.keys(),
                     std::min(kRowsInFlight, config.queue_capacity), start);
}

int Explain(const Arguments& arguments) {
  const Task task = ReadTask(arguments, arguments.multi ? TaskKind::kClassify : TaskKind::kExtract);
  Print(FormatOf(arguments) == Format::kPretty ? DescribeTask(task) : task.ToJson() + "\n");
  return 0;
}

int Tokenize(const Arguments& arguments) {
  const Format format = FormatOf(arguments);
  if (format == Format::kCsv) Fail(ErrorCode::kInvalidArgument, "tokenize writes no CSV");
  const Config config = ReadConfig(arguments);
  const std::unique_ptr<rows::Reader> reader = OpenInput(arguments);
  const analysis::Engine engine(config);
  const auto start = [&](const std::string& text) {
    return std::async(std::launch::deferred,
                      [&engine, text] { return RenderTokens(text, engine.Tokenize(text)); });
  };
  return AnswerInput(arguments, *reader, format, {"ids", "offsets", "tokens", "error"},
                     kRowsInFlight, start);
}

int Pull(const Arguments& arguments) {
  Config config = ReadConfig(arguments);
  config.verify_cache = true;
  const SemanticAnalyzer analyzer(config);
  Tell("the model is ready");
  return 0;
}

}  // namespace xiyi::cli
