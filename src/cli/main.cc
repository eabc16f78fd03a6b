#include <CLI/CLI.hpp>
#include <cstdio>

#include "cli/commands.h"
#include "cli/progress.h"
#include "xiyi/error.h"

namespace xiyi::cli {
namespace {

template <typename Enum, typename Target>
CLI::Option* AddChoice(CLI::App& group, const std::string& name, Target& target,
                       const std::vector<std::pair<std::string, Enum>>& choices,
                       const std::string& help) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) names.push_back(choice.first);
  const auto choose = [&target, choices](const std::string& chosen) {
    target = std::ranges::find(choices, chosen, &std::pair<std::string, Enum>::first)->second;
  };
  return group.add_option_function<std::string>(name, choose, help)
      ->transform(CLI::IsMember(names, CLI::ignore_case));
}

// For an option whose value may be an empty string.
CLI::Option* AddText(CLI::App& group, const std::string& name, std::optional<std::string>& target,
                     const std::string& help) {
  return group.add_option_function<std::string>(
      name, [&target](const std::string& value) { target = value; }, help);
}

void AddTaskOptions(CLI::App& command, Arguments& arguments, bool classes) {
  CLI::App& task = *command.add_option_group("Task")->require_option(1);
  if (classes) {
    AddText(task, "--labels", arguments.labels,
            "Classes, as in \"物流（丢件、错发）,售后>退货,其他\"");
    command.add_flag("--multi", arguments.multi, "A text may have several classes");
  }
  AddText(task, "--task", arguments.task, "What to do, in plain Chinese or English");
  AddText(task, "--task-file", arguments.task_file, "The same, from a file");
  AddText(task, "--schema", arguments.schema,
          R"(JSON such as {"人物":{"国籍":null}}, or a file of it)");
}

void AddModelOptions(CLI::App& command, Arguments& arguments) {
  CLI::App& model = *command.add_option_group("Model");
  AddText(model, "--model", arguments.model, "default, rex, or a folder");
  AddText(model, "--adapter", arguments.adapter, "An adapter file for the default model");
  AddChoice<Precision>(model, "--precision", arguments.precision,
                       {{"int8", Precision::kInt8}, {"fp32", Precision::kFp32}}, "Default: int8");
  model.add_option("--threads", arguments.threads, "Default: the usable cores")
      ->check(CLI::Range(0, 1024));
  model.add_option("--device", "This build runs on the CPU alone")->check(CLI::IsMember({"cpu"}));
  model.add_option("--config", arguments.config_file, "A JSON file of settings and limits");
}

void AddRowOptions(CLI::App& command, Arguments& arguments) {
  using rows::InputFormat;
  CLI::Option* text = AddText(command, "text", arguments.text, "One text; or use --input");
  CLI::App& files = *command.add_option_group("Files");
  rows::InputOptions& input = arguments.input;
  CLI::Option* path =
      files.add_option("--input", input.path, "Text, JSON Lines, CSV, TSV or xlsx; - is stdin")
          ->excludes(text);
  AddChoice<InputFormat>(files, "--input-format", input.format,
                         {{"text", InputFormat::kText},
                          {"jsonl", InputFormat::kJsonLines},
                          {"csv", InputFormat::kCsv},
                          {"tsv", InputFormat::kTsv},
                          {"xlsx", InputFormat::kXlsx}},
                         "Default: by the extension")
      ->needs(path);
  files.add_option("--column", input.column, "The column or field that holds the text")
      ->needs(path);
  files.add_option("--sheet", input.sheet, "A workbook's sheet, by name or number")->needs(path);
  files.add_option("--encoding", input.encoding, "Such as gb18030. Default: UTF-8")->needs(path);
  files.add_flag("--whole", input.whole, "Read the file as one document")->needs(path);
  CLI::Option* output = files.add_option("--output", arguments.output, "Default: stdout");
  files.add_flag("--resume", arguments.resume, "Continue an interrupted --output")->needs(output);
  AddChoice<Format>(files, "--format", arguments.format,
                    {{"pretty", Format::kPretty},
                     {"jsonl", Format::kJsonLines},
                     {"csv", Format::kCsv},
                     {"rex", Format::kRex}},
                    "Default: pretty on a terminal, csv for a .csv file, else jsonl");
}

void AddAnalysisOptions(CLI::App& command, Arguments& arguments) {
  command.add_option("--threshold", arguments.options.threshold, "Keep results this confident")
      ->check(CLI::Range(0.0, 1.0));
  command.add_option("--top", arguments.options.top, "Keep this many of the best results")
      ->check(CLI::Range(1, 1'000'000));
  command
      .add_option("--window", arguments.window, "Characters that the default model reads at once")
      ->check(CLI::Range(16, 1000));
  command.add_flag("--children-near-parent", arguments.children_near_parent,
                   "RexUniNLU: look for children near their parent, as long documents need");
  AddRowOptions(command, arguments);
  AddModelOptions(command, arguments);
}

int Main(int argc, char** argv) {
  Arguments arguments;
  CLI::App app("Zero-shot Chinese text analysis: say what you want, get spans and classes.",
               "xiyi");
  app.set_version_flag("--version", "xiyi " XIYI_VERSION);
  app.require_subcommand(0, 1);

  CLI::App& extract = *app.add_subcommand("extract", "Do what a task asks, a classification too");
  AddTaskOptions(extract, arguments, false);
  AddAnalysisOptions(extract, arguments);
  CLI::App& classify = *app.add_subcommand("classify", "Choose among classes");
  AddTaskOptions(classify, arguments, true);
  AddAnalysisOptions(classify, arguments);
  CLI::App& explain =
      *app.add_subcommand("explain", "Show how a task is understood; loads no model");
  AddTaskOptions(explain, arguments, true);
  AddChoice<Format>(explain, "--format", arguments.format,
                    {{"pretty", Format::kPretty}, {"jsonl", Format::kJsonLines}},
                    "Default: pretty on a terminal");
  CLI::App& tokenize = *app.add_subcommand("tokenize", "Show a text's token ids and offsets");
  AddRowOptions(tokenize, arguments);
  AddModelOptions(tokenize, arguments);
  CLI::App& pull = *app.add_subcommand("pull", "Download, pack and check a model ahead of use");
  AddModelOptions(pull, arguments);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongCall;
  }
  if (extract) return Analyze(arguments, TaskKind::kExtract);
  if (classify) return Analyze(arguments, TaskKind::kClassify);
  if (explain) return Explain(arguments);
  if (tokenize) return Tokenize(arguments);
  if (pull) return Pull(arguments);
  std::fputs(app.help().c_str(), stderr);
  return kWrongCall;
}

}  // namespace
}  // namespace xiyi::cli

int main(int argc, char** argv) {
  using xiyi::ErrorCode;
  try {
    return xiyi::cli::Main(argc, argv);
  } catch (const xiyi::Error& error) {
    xiyi::cli::Tell(error.what());
    const bool wrong_call =
        error.code() == ErrorCode::kInvalidArgument || error.code() == ErrorCode::kLimitExceeded;
    return wrong_call ? xiyi::cli::kWrongCall : xiyi::cli::kFailed;
  } catch (const std::exception& error) {
    xiyi::cli::Tell(error.what());
    return xiyi::cli::kFailed;
  }
}
