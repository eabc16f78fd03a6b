#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "base/error.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/interrupt.h"
#include "cli/options.h"
#include "cli/read_files.h"
#include "cli/settings.h"
#include "cli/translator_options.h"

namespace xiyi::cli {
namespace {

CLI::App& AddTaskOptions(CLI::App& command, Arguments& arguments, bool classes) {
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
  return task;
}

// How to read the file that `path` names.
void AddReadingOptions(CLI::App& files, rows::InputOptions& input, CLI::Option* path) {
  using rows::InputFormat;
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
}

// Returns the group of the options for files.
CLI::App& AddInputOptions(CLI::App& command, Arguments& arguments) {
  CLI::Option* text = AddText(command, "text", arguments.text, "One text; or use --input");
  CLI::App& files = *command.add_option_group("Files");
  rows::InputOptions& input = arguments.input;
  CLI::Option* path =
      files.add_option("--input", input.path, "Text, JSON Lines, CSV, TSV or xlsx; - is stdin")
          ->excludes(text);
  AddReadingOptions(files, input, path);
  files.add_flag("--whole", input.whole, "Read the file as one document")->needs(path);
  return files;
}

CLI::App& AddFileOptions(CLI::App& command, Arguments& arguments) {
  CLI::App& files = AddInputOptions(command, arguments);
  CLI::Option* output = files.add_option("--output", arguments.output, "Default: stdout");
  files.add_flag("--resume", arguments.resume, "Continue --output, and retry its failed rows")
      ->needs(output);
  return files;
}

void AddRowOptions(CLI::App& command, Arguments& arguments) {
  AddChoice<Format>(AddFileOptions(command, arguments), "--format", arguments.format,
                    {{"pretty", Format::kPretty},
                     {"jsonl", Format::kJsonLines},
                     {"csv", Format::kCsv},
                     {"rex", Format::kRex}},
                    "Default: pretty on a terminal, csv for a .csv file, else jsonl");
}

void AddAnalysisOptions(CLI::App& command, Arguments& arguments) {
  command.add_option("--threshold", arguments.options.threshold, "Keep results this confident")
      ->check(Within(0.0, 1.0));
  command.add_option("--top", arguments.options.top, "Keep this many of the best results")
      ->check(CLI::Range(1, 1'000'000));
  command
      .add_option("--window", arguments.window, "Characters that the default model reads at once")
      ->check(CLI::Range(16, 1000));
  command.add_flag("--children-near-parent", arguments.children_near_parent,
                   "RexUniNLU: look for children near their parent, as long documents need");
  AddModelOptions(command, arguments);
}

// For the commands that read labelled rows. `names` are those of the file's option.
void AddLabelledOptions(CLI::App& command, Arguments& arguments, const std::string& names) {
  AddTaskOptions(command, arguments, true).require_option(0, 1);
  CLI::App& files = *command.add_option_group("Files");
  CLI::Option* path =
      files.add_option(names, arguments.input.path, "Labelled rows: JSON Lines, CSV, TSV or xlsx")
          ->required();
  AddReadingOptions(files, arguments.input, path);
  files.add_option("--label-column", arguments.label_column, "The one that holds the class");
  AddReportFormat(command, arguments);
  AddAnalysisOptions(command, arguments);
}

CLI::App& AddTranslationOptions(CLI::App& command, Arguments& arguments) {
  CLI::App& group = *command.add_option_group("Translation");
  TranslationOptions& options = arguments.translation;
  group.add_option("--to", options.target, "The target language, by code or name");
  group.add_option("--from", options.source, "The source language. Default: detected");
  group.add_option("--glossary", arguments.glossary_file, "Terms to keep to: CSV, TSV or JSON");
  group.add_option("--context", options.context, "Background that is not itself translated");
  AddChoice<Markup>(group, "--markup", arguments.markup,
                    {{"text", Markup::kText},
                     {"html", Markup::kHtml},
                     {"xml", Markup::kXml},
                     {"markdown", Markup::kMarkdown}},
                    "What the text is written in");
  CLI::Option* sample =
      group.add_flag("--sample", arguments.sample, "Sample as HY-MT's makers do. Default: greedy");
  group.add_option("--seed", arguments.seed, "Default: 0")
      ->check(CLI::NonNegativeNumber)
      ->needs(sample);
  return group;
}

CLI::App& AddTranslateCommand(CLI::App& app, Arguments& arguments) {
  CLI::App& command = *app.add_subcommand("translate", "Translate a text, rows or a document");
  CLI::App& translation = AddTranslationOptions(command, arguments);
  translation
      .add_option("--context-sentences", arguments.translation.context_sentences,
                  "How many preceding sentences, or rows, the model is shown")
      ->check(CLI::Range(0, 64));
  translation.add_flag("--list-languages", arguments.list_languages, "List the targets, and stop");
  AddChoice<Format>(AddFileOptions(command, arguments), "--format", arguments.format,
                    {{"pretty", Format::kPretty},
                     {"text", Format::kText},
                     {"jsonl", Format::kJsonLines},
                     {"csv", Format::kCsv}},
                    "Default: text on a terminal and for a document, else as for extract");
  CLI::App& model = AddTranslatorOptions(command, arguments.translator);
  AddText(model, "--model", arguments.model,
          "A name on Hugging Face or upstream, or a folder. Default: tencent/Hy-MT2-1.8B");
  AddChoice<Precision>(model, "--precision", arguments.precision,
                       {{"int8", Precision::kInt8}, {"fp32", Precision::kFp32}}, "Default: int8");
  model.add_option("--threads", arguments.threads, "Default: the usable cores")
      ->check(CLI::Range(0, 1024));
  AddText(model, "--device", arguments.device, "cpu. For a GPU, use --upstream");
  return command;
}

// `eval` and `pull` serve both kinds of model, and must not ignore an option of the other kind.
void RefuseOtherKind(const CLI::App& command, bool translates, std::string_view switch_name) {
  static const std::vector<std::string> kAnalysis = {
      "--task",    "--task-file", "--schema",
      "--labels",  "--multi",     "--threshold",
      "--top",     "--window",    "--children-near-parent",
      "--adapter", "--goal",      "--workers",
      "--config"};
  static const std::vector<std::string> kTranslation = {
      "--from",        "--glossary",       "--context",         "--markup",
      "--sample",      "--generation",     "--upstream",        "--max-streams",
      "--kv-cache-mb", "--passage-tokens", "--reference-column"};
  for (const std::string& name : translates ? kAnalysis : kTranslation) {
    const CLI::Option* option = command.get_option_no_throw(name);
    if (option == nullptr || option->count() == 0) continue;
    if (translates) Fail(ErrorCode::kInvalidArgument, "{} is not for translation", name);
    Fail(ErrorCode::kInvalidArgument, "{} is for translation, and needs {}", name, switch_name);
  }
}

// These commands are another program, since its libraries would slow the start of all the others.
[[noreturn]] void HandOverToServer(char** argv) {
  const fs::path program = fs::canonical("/proc/self/exe").replace_filename("xiyi-server");
  execv(program.c_str(), argv);
  FailIo("run", program, errno);
}

int Main(int argc, char** argv) {
  const std::string_view first = argc > 1 ? argv[1] : "";
  if (first == "serve" || first == "tune") HandOverToServer(argv);
  Arguments arguments;
  CLI::App app(
      "Zero-shot Chinese text analysis (say what you want, get spans and classes), "
      "and translation.",
      "xiyi");
  app.set_version_flag("--version", "xiyi " XIYI_VERSION);
  app.require_subcommand(0, 1);

  CLI::App& extract = *app.add_subcommand("extract", "Do what a task asks, a classification too");
  AddTaskOptions(extract, arguments, false);
  AddRowOptions(extract, arguments);
  AddAnalysisOptions(extract, arguments);
  CLI::App& classify = *app.add_subcommand("classify", "Choose among classes");
  AddTaskOptions(classify, arguments, true);
  AddRowOptions(classify, arguments);
  AddAnalysisOptions(classify, arguments);
  CLI::App& explain =
      *app.add_subcommand("explain", "Show how a task is understood; loads no model");
  AddTaskOptions(explain, arguments, true);
  AddReportFormat(explain, arguments);
  CLI::App& translate = AddTranslateCommand(app, arguments);
  CLI::App& tokenize = *app.add_subcommand("tokenize", "Show a text's token ids and offsets");
  AddRowOptions(tokenize, arguments);
  AddModelOptions(tokenize, arguments);
  CLI::App& pull = *app.add_subcommand("pull", "Download, pack and check a model ahead of use");
  AddModelOptions(pull, arguments);
  pull.add_flag("--translator", arguments.pull_translator,
                "The translation model, or the one that --model names");
  CLI::App& eval = *app.add_subcommand("eval", "Score a model on labelled or parallel rows");
  AddLabelledOptions(eval, arguments, "--input,--data,file");
  eval.add_option("--mistakes", arguments.mistakes, "How many of the worst rows to show")
      ->check(CLI::Range(0, 1'000'000));
  AddTranslationOptions(eval, arguments)
      .add_option("--reference-column", arguments.label_column, "The one that holds the reference");
  AddTranslatorOptions(eval, arguments.translator);
  CLI::App& finetune = *app.add_subcommand("finetune", "Train the adapter on your labelled rows");
  AddLabelledOptions(finetune, arguments, "--data,--input");
  finetune.add_option("--output", arguments.output, "The adapter file to write")->required();
  finetune.add_option("--test", arguments.test_file,
                      "Rows to score on. Default: a fifth of --data");
  finetune.add_option("--epochs", arguments.epochs, "Default: more for fewer rows")
      ->check(Within(1.0, 1000.0));
  CLI::App& bench = *app.add_subcommand("bench", "Measure latency, throughput and memory");
  AddTaskOptions(bench, arguments, true).require_option(0, 1);
  AddInputOptions(bench, arguments);
  AddReportFormat(bench, arguments);
  AddAnalysisOptions(bench, arguments);
  bench.add_option("--seconds", arguments.seconds, "Of each measurement. Default: 3")
      ->check(Within(0.01, 86'400.0));
  bench.add_flag("--latency-only", arguments.latency_only, "Leave out throughput");
  app.add_subcommand("serve", kServeSummary);
  app.add_subcommand("tune", kTuneSummary);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongCall;
  }
  arguments.labelled = eval || finetune;
  arguments.config = ReadConfigFile(arguments);
  if (finetune) return Finetune(arguments);
  RefuseToWriteReadFile(arguments);
  if (extract) return Analyze(arguments, TaskKind::kExtract);
  if (classify) return Analyze(arguments, TaskKind::kClassify);
  if (explain) return Explain(arguments);
  if (tokenize) return Tokenize(arguments);
  if (translate) return Translate(arguments);
  if (pull) {
    RefuseOtherKind(pull, arguments.pull_translator, "--translator");
    return arguments.pull_translator ? PullTranslator(arguments) : Pull(arguments);
  }
  if (bench) return Bench(arguments);
  if (eval) {
    ReadLanguagesBeside(arguments);
    const bool translates = !arguments.translation.target.empty();
    RefuseOtherKind(eval, translates, "--to");
    return translates ? EvaluateTranslation(arguments) : Evaluate(arguments);
  }
  std::fputs(app.help().c_str(), stderr);
  return kWrongCall;
}

}  // namespace
}  // namespace xiyi::cli

int main(int argc, char** argv) {
  const int status = xiyi::cli::ExitStatusOf([&] { return xiyi::cli::Main(argc, argv); });
  xiyi::cli::TellExitMessage();
  return status;
}
