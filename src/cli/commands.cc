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
#include "cli/settings.h"
#include "xiyi/analyzer.h"

namespace xiyi::cli {
namespace {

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
  return OpenRows(arguments.input);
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
  return AnswerInput(arguments, *reader, format, answers.keys(), RowsInFlight(analyzer, config),
                     start);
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
