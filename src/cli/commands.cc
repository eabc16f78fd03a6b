#include "cli/commands.h"

#include "analysis/engine.h"
#include "base/error.h"
#include "cli/answers.h"
#include "cli/pretty.h"
#include "cli/progress.h"
#include "cli/row_io.h"
#include "cli/run_settings.h"
#include "cli/settings.h"
#include "xiyi/analyzer.h"

namespace xiyi::cli {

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
  const auto writer = OpenOutput(arguments, *reader, format, answers.keys(),
                                 AnalysisSettings(arguments, config, task, format));
  return AnswerInput(arguments, *reader, *writer, RowsInFlight(analyzer, config), start);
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
  const auto writer = OpenOutput(arguments, *reader, format, {"ids", "offsets", "tokens", "error"},
                                 TokenizerSettings(arguments, config));
  return AnswerInput(arguments, *reader, *writer, kRowsInFlight, start);
}

int Pull(const Arguments& arguments) {
  Config config = ReadConfig(arguments);
  config.verify_cache = true;
  const SemanticAnalyzer analyzer(config);
  Tell("the model is ready");
  return 0;
}

}  // namespace xiyi::cli
