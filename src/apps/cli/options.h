#pragma once

#include <CLI/CLI.hpp>
#include <array>
#include <functional>
#include <memory>

#include "apps/cli/console.h"
#include "service/options.h"

// What the command and the server's program, to which it hands over, share of their command lines.
namespace xiyi::cli {

inline constexpr int kFailed = 1;
inline constexpr int kWrongCall = 2;

inline constexpr const char* kServeSummary = "Serve analysis and ONNX models over HTTP and gRPC";
inline constexpr const char* kTuneSummary = "Find your model's best threads and batch size";

// The analyzer's options that only a model which takes tasks has a use for.
inline constexpr std::array kTaskModelFlags = {"--adapter", "--shortlist", "--window",
                                               "--children-near-parent"};

enum class Format { kAuto, kPretty, kJsonLines, kCsv, kRex, kText, kWorkbook };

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

CLI::Validator Within(double least, double most);

// For an option whose value may be an empty string.
CLI::Option* AddText(CLI::App& group, const std::string& name, std::optional<std::string>& target,
                     const std::string& help);

// The command's group of options with that heading, which is added if need be.
CLI::App& GroupOf(CLI::App& command, const std::string& heading);

// Adds the flags of a table that the command lacks, and returns their group. The command keeps
// their values, so the table need not outlive this call.
CLI::App& AddFlags(CLI::App& command, const std::string& heading, const service::Fields& table);
// After parsing: sets the fields whose flags were given, and checks their ranges.
void ApplyFlags(const CLI::App& command, const service::Fields& table);
// The value that the command line gave an option, if it has that option.
std::optional<std::string> Given(const CLI::App& command, std::string_view flag);

// Both return the group of the options that only their kind of model has. Those that the two kinds
// share (--model, --device, --precision and --threads) go once into the group "Model".
CLI::App& AddAnalyzerOptions(CLI::App& command);
CLI::App& AddTranslatorOptions(CLI::App& command);
// For a command that runs only users' own models: the analyzer's, without those for tasks.
void AddOwnModelOptions(CLI::App& command);

// The analyzer's upstream, for a command that has --ask-below, and for the server.
void AddSecondOpinionOptions(CLI::App& command);
void AddServersSecondOpinionOptions(CLI::App& command);
// Gives `ask_below` its default, if the command line asks for a second opinion in another way.
void ApplyDefaultAskBelow(const CLI::App& command, Options& options);

// What those options say, with callbacks that report progress and warnings. Flags overrule
// --config, which is read only once.
Config ReadConfig(const CLI::App& command);
TranslatorConfig ReadTranslatorConfig(const CLI::App& command);

// --format, for a command that prints one report.
void AddReportFormat(CLI::App& command, Format& format);
bool WantsPrettyReport(Format format);

// A file that the caller names and that cannot be opened is a wrong call.
template <typename Open>
auto OpenNamedFile(const Open& open) try {
  return open();
} catch (const Error& error) {
  throw Error(ErrorCode::kInvalidArgument, error.what());
}

// Returns what `run` does, or else tells what it threw and returns the exit status for that.
int ExitStatusOf(const std::function<int()>& run);

// Runs a subcommand whose options have been parsed. Returns the exit status, or throws Error.
using Runner = std::function<int()>;

// Each adds its subcommand's options to `command`.
Runner SetUpExtract(CLI::App& command);
Runner SetUpClassify(CLI::App& command);
Runner SetUpEmbed(CLI::App& command);
Runner SetUpRerank(CLI::App& command);
Runner SetUpExplain(CLI::App& command);
Runner SetUpMask(CLI::App& command);
Runner SetUpTokenize(CLI::App& command);
Runner SetUpTranslate(CLI::App& command);
Runner SetUpEval(CLI::App& command);
Runner SetUpSuggest(CLI::App& command);
Runner SetUpFinetune(CLI::App& command);
Runner SetUpBench(CLI::App& command);
Runner SetUpTune(CLI::App& command);  // In the server's program.

// For a class whose constructor adds the options, and which has `int Run()`.
template <typename Subcommand>
Runner SetUp(CLI::App& command, auto... parameters) {
  return [own = std::make_shared<Subcommand>(command, parameters...)] { return own->Run(); };
}

}  // namespace xiyi::cli
