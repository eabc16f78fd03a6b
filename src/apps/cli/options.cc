#include "apps/cli/options.h"

#include <unistd.h>

#include <array>
#include <cmath>

#include "base/error.h"

namespace xiyi::cli {
namespace {

using service::Field;
using service::Fields;

// The flags that are not one field of a struct.
Fields WindowField(size_t& window) {
  return {{"", &window, {16, 1000}, "--window", "Characters that the default model reads at once"}};
}
Fields KvCacheField(size_t& megabytes) {
  const char* help = "Memory for the keys and values of all streams. Default: 512";
  return {{"", &megabytes, {1, 1 << 20}, "--kv-cache-mb", help}};
}

// clang-format off
Fields UpstreamFields(Config& config) {
  return {{"", &config.upstream, {}, "--upstream",
           "The URL of an OpenAI-compatible server, for doubtful texts"},
          {"", &config.upstream_key, {}, "--upstream-key", "Its key. Default: $XIYI_UPSTREAM_KEY"},
          {"", &config.upstream_model, {}, "--upstream-model", "Default: the first that it lists"}};
}
// A server's --upstream and its key are the translator's, and get no text that is analysed.
Fields ServersUpstreamFields(Config& config) {
  return {{"", &config.upstream, {}, "--opinion-upstream",
           "The URL of an OpenAI-compatible server, for tasks and requests that set ask_below"},
          {"", &config.upstream_key, {}, "--opinion-key", "Its key. Default: $XIYI_OPINION_KEY"},
          {"", &config.upstream_model, {}, "--opinion-model", "Default: the first that it lists"}};
}
// clang-format on

// Reads one of those two tables, if the command has its flags.
void ReadUpstream(const CLI::App& command, Config& config, const Fields& table,
                  const char* key_variable) {
  const std::string_view url = table.front().flag;
  if (command.get_option_no_throw(std::string(table.back().flag)) == nullptr) return;
  if (Given(command, url) == "") Invalid("{}: the URL is empty", url);
  // A file's key is for the file's URL alone.
  if (Given(command, url).value_or(config.upstream) != config.upstream &&
      !config.upstream.empty()) {
    config.upstream_key.clear();
  }
  const char* key = std::getenv(key_variable);
  if (key != nullptr && config.upstream_key.empty()) config.upstream_key = key;
  ApplyFlags(command, table);
  if (!config.upstream.empty()) return;
  for (const std::string_view flag : std::array<std::string_view, 4>{
           table[1].flag, table[2].flag, "--ask-below", "--save-examples"}) {
    if (Given(command, flag)) Invalid("{} needs {} URL", flag, url);
  }
}

// The fields of `table` whose flags `other` has too.
Fields SharedFields(Fields table, const Fields& other) {
  std::erase_if(table, [&](const Field& field) {
    return std::ranges::count(other, field.flag, &Field::flag) == 0;
  });
  return table;
}

std::string TypeName(const Field& field) {
  const auto* choice = std::get_if<Field::Choice>(&field.target);
  if (choice != nullptr) return "{" + CLI::detail::join(choice->names) + "}";
  return field.TakesString() ? "TEXT" : "NUMBER";
}

// A bar on a terminal, and a line for each step in a log.
void ReportLoading(std::string_view step, uint64_t done, uint64_t total) {
  static std::string last_step;
  if (step != std::exchange(last_step, step) && isatty(STDERR_FILENO) == 0) Tell(step);
  ShowProgress(step, static_cast<double>(done) / static_cast<double>(std::max<uint64_t>(total, 1)));
  if (done == total) HideProgress();
}

}  // namespace

// CLI::Range alone lets "nan" through.
CLI::Validator Within(double least, double most) {
  const CLI::Validator is_number(
      [](const std::string& value) {
        return std::isnan(std::strtod(value.c_str(), nullptr)) ? value + " is not a number" : "";
      },
      "");
  return CLI::Range(least, most) & is_number;
}

CLI::Option* AddText(CLI::App& group, const std::string& name, std::optional<std::string>& target,
                     const std::string& help) {
  return group.add_option_function<std::string>(
      name, [&target](const std::string& value) { target = value; }, help);
}

CLI::App& GroupOf(CLI::App& command, const std::string& heading) {
  const auto found =
      command.get_subcommands([&](CLI::App* group) { return group->get_group() == heading; });
  return found.empty() ? *command.add_option_group(heading) : *found.front();
}

CLI::App& AddFlags(CLI::App& command, const std::string& heading, const Fields& table) {
  CLI::App& group = GroupOf(command, heading);
  for (const Field& field : table) {
    const std::string flag(field.flag);
    if (flag.empty() || command.get_option_no_throw(flag) != nullptr) continue;
    CLI::Option* option = std::holds_alternative<bool*>(field.target)
                              ? group.add_flag(flag)
                              : group.add_option(flag)->type_name(TypeName(field));
    option->description(std::string(field.help));
  }
  return group;
}

std::optional<std::string> Given(const CLI::App& command, std::string_view flag) {
  const CLI::Option* option = command.get_option_no_throw(std::string(flag));
  if (flag.empty() || option == nullptr || option->count() == 0) return std::nullopt;
  return option->results().back();
}

void ApplyFlags(const CLI::App& command, const Fields& table) {
  for (const Field& field : table) {
    if (const std::optional<std::string> text = Given(command, field.flag)) {
      field.SetText(*text, field.flag);
      field.CheckRange(field.flag);
    }
  }
}

CLI::App& AddAnalyzerOptions(CLI::App& command) {
  Config config;
  TranslatorConfig other;
  const Fields table = service::FieldsOf(config);
  AddFlags(command, "Model", SharedFields(table, service::FieldsOf(other)));
  CLI::App& group = AddFlags(command, "Analyzer", table + WindowField(config.extract_window));
  group.add_option("--config")->type_name("FILE")->description("JSON of settings and limits");
  return group;
}

void AddOwnModelOptions(CLI::App& command) {
  CLI::App& group = AddAnalyzerOptions(command);
  for (const char* flag : kTaskModelFlags) group.remove_option(group.get_option(flag));
  group.group("Settings");
}

CLI::App& AddTranslatorOptions(CLI::App& command) {
  TranslatorConfig config;
  Config other;
  const Fields table = service::FieldsOf(config);
  AddFlags(command, "Model", SharedFields(table, service::FieldsOf(other)));
  return AddFlags(command, "Translator", table + KvCacheField(config.kv_cache_bytes));
}

void AddSecondOpinionOptions(CLI::App& command) {
  Config config;
  AddFlags(command, "Second opinion", UpstreamFields(config));
}

void AddServersSecondOpinionOptions(CLI::App& command) {
  Config config;
  AddFlags(command, "Second opinion", ServersUpstreamFields(config));
}

void ApplyDefaultAskBelow(const CLI::App& command, Options& options) {
  constexpr float kDefaultAskBelow = 0.7F;
  const auto given = [&](const char* flag) { return Given(command, flag).has_value(); };
  if (!options.ask_below &&
      (given("--upstream") || given("--upstream-model") || given("--save-examples"))) {
    options.ask_below = kDefaultAskBelow;
  }
}

Config ReadConfig(const CLI::App& command) {
  const std::string file = Given(command, "--config").value_or("");
  // It may be a pipe, and a process runs one command.
  static const Config of_file =
      file.empty() ? Config() : OpenNamedFile([&] { return Config::FromFile(file); });
  Config config = of_file;
  ApplyFlags(command, service::FieldsOf(config) + WindowField(config.extract_window) +
                          WindowField(config.classify_window));
  ReadUpstream(command, config, UpstreamFields(config), "XIYI_UPSTREAM_KEY");
  ReadUpstream(command, config, ServersUpstreamFields(config), "XIYI_OPINION_KEY");
  if (Given(command, "--precision") && service::NamesGpu(config.device)) {
    Invalid("--precision is for the CPU; a GPU computes in half precision");
  }
  config.on_progress = ReportLoading;
  config.on_warning = Warn;
  return config;
}

TranslatorConfig ReadTranslatorConfig(const CLI::App& command) {
  TranslatorConfig config;
  if (const char* key = std::getenv("XIYI_UPSTREAM_KEY")) config.upstream_key = key;
  size_t megabytes = config.kv_cache_bytes >> 20;
  ApplyFlags(command, service::FieldsOf(config) + KvCacheField(megabytes));
  if (Given(command, "--upstream") == "") Invalid("--upstream: the URL is empty");
  if (Given(command, "--upstream-key") && config.upstream.empty())
    Invalid("--upstream-key needs --upstream URL");
  if (Given(command, "--upstream-model"))
    Invalid("--upstream-model is not for translation; use --model");
  config.kv_cache_bytes = megabytes << 20;
  config.on_progress = ReportLoading;
  config.on_warning = Warn;
  return config;
}

void AddReportFormat(CLI::App& command, Format& format) {
  AddChoice<Format>(
      command, "--format", format,
      {{"pretty", Format::kPretty}, {"json", Format::kJsonLines}, {"jsonl", Format::kJsonLines}},
      "Default: pretty on a terminal");
}

bool WantsPrettyReport(Format format) {
  return format == Format::kAuto ? isatty(STDOUT_FILENO) != 0 : format == Format::kPretty;
}

int ExitStatusOf(const std::function<int()>& run) try { return run(); } catch (const Error& error) {
  Tell(error.what());
  const bool wrong_call =
      error.code() == ErrorCode::kInvalidArgument || error.code() == ErrorCode::kLimitExceeded;
  return wrong_call ? kWrongCall : kFailed;
} catch (const std::exception& error) {
  Tell(error.what());
  return kFailed;
}

}  // namespace xiyi::cli
