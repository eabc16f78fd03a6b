#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "apps/cli/console.h"
#include "apps/cli/inputs.h"
#include "apps/cli/options.h"
#include "apps/cli/own_model.h"
#include "base/file.h"
#include "service/analysis.h"
#include "service/translation.h"

namespace xiyi::cli {
namespace {

template <typename Service>
int Pull(auto config) {
  config.verify_cache = true;
  const Service service(config);
  Tell("the model is ready");
  return 0;
}

Runner SetUpPull(CLI::App& command) {
  const CLI::App& analyzer = AddAnalyzerOptions(command);
  const CLI::Option* translator =
      command.add_flag("--translator", "The translation model, or the one that --model names");
  return [&command, &analyzer, translator] {
    if (!translator->as<bool>()) {
      const Config config = ReadConfig(command);
      return NamesOwnModel(command, config) ? Pull<service::PredictionService>(config)
                                            : Pull<service::AnalysisService>(config);
    }
    RefuseOptions(analyzer, "is not for translation");
    return Pull<service::TranslationService>(ReadTranslatorConfig(command));
  };
}

// These commands are another program, since its libraries would slow the start of all the others.
[[noreturn]] void HandOverToServer(char** argv) {
  const fs::path program = fs::canonical("/proc/self/exe").replace_filename("xiyi-server");
  execv(program.c_str(), argv);
  FailIo("run", program, errno);
}

// Last first, as CLI11 takes them. It would read a path such as [2025] as a list, where an option
// has several values.
std::vector<std::string> ArgumentsOf(int argc, char** argv) {
  constexpr std::string_view kJoined = "--input=";
  std::vector<std::string> arguments(argv + 1, argv + argc);
  bool of_input = false;
  for (std::string& argument : arguments) {
    if (argument == "--") break;
    if (argument.starts_with("--"))
      of_input = argument == "--input" || argument.starts_with(kJoined);
    const size_t start = argument.starts_with(kJoined) ? kJoined.size() : 0;
    if (of_input && argument[start] == '[' && argument.ends_with(']')) argument.insert(start, "./");
  }
  std::ranges::reverse(arguments);
  return arguments;
}

int Main(int argc, char** argv) {
  const std::string_view first = argc > 1 ? argv[1] : "";
  if (first == "serve" || first == "tune") HandOverToServer(argv);
  CLI::App app(
      "Zero-shot Chinese text analysis (say what you want, get spans and classes), "
      "your own BERT models, and translation.",
      "xiyi");
  app.set_version_flag("--version", "xiyi " XIYI_VERSION);
  app.require_subcommand(0, 1);

  std::map<const CLI::App*, Runner> runners;
  const auto add = [&](const char* name, Runner (*set_up)(CLI::App&), const char* summary) {
    CLI::App* command = app.add_subcommand(name, summary);
    runners[command] = set_up(*command);
  };
  add("extract", SetUpExtract, "Do what a task asks, or find your own model's entities");
  add("classify", SetUpClassify, "Choose among classes, yours or your own model's");
  add("embed", SetUpEmbed, "Turn texts into vectors with an embedding model");
  add("rerank", SetUpRerank, "Score how well texts answer a query, with a cross-encoder");
  add("explain", SetUpExplain, "Show how a task is understood");
  add("mask", SetUpMask, "Hide names, addresses, phone numbers and the like");
  add("translate", SetUpTranslate, "Translate a text, rows, a file or a folder");
  add("tokenize", SetUpTokenize, "Show a text's token ids and offsets");
  add("pull", SetUpPull, "Download, pack and check a model ahead of use");
  add("eval", SetUpEval, "Score a model on labelled or parallel rows");
  add("suggest", SetUpSuggest, "Choose the rows to label, and find missing classes");
  add("finetune", SetUpFinetune, "Train the adapter on your labelled rows");
  add("bench", SetUpBench, "Measure latency, throughput and memory");
  app.add_subcommand("serve", kServeSummary);
  app.add_subcommand("tune", kTuneSummary);

  try {
    app.parse(ArgumentsOf(argc, argv));
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongCall;
  }
  for (const auto& [command, run] : runners) {
    if (command->parsed()) return run();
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
