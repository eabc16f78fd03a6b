// xiyi-server: its command line, and a server's life as a process, with its limits and signals.
#include <semaphore.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <optional>
#include <string>
#include <thread>

#include "apps/cli/options.h"
#include "apps/server/server.h"
#include "base/error.h"
#include "base/text/unicode.h"
#include "service/admission.h"
#include "service/prediction.h"

namespace xiyi::cli {
namespace {

struct ServeArguments {
  server::ServerOptions server;
  std::vector<std::string> models;
  bool no_analyzer = false;
  std::string tasks;
  std::string glossary;
  std::optional<std::string> translator;  // Its model. Empty means the default.
  std::optional<size_t> max_queue;
  Clock::duration drain_delay{};
  std::optional<Clock::duration> exit_timeout;
};

sem_t signalled;
std::atomic<bool> stop_asked = false;

void OnSignal(int signal) {
  if (signal != SIGHUP && stop_asked.exchange(true)) _exit(kFailed);
  sem_post(&signalled);
}

// A connection is a descriptor, and the usual soft limit is 1,024.
void AllowConnections(size_t count) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  if (limit.rlim_max > count) return;
  Tell(Formatted("warning: the system allows {} open files, fewer than --max-connections",
                 limit.rlim_max));
}

// --model and --device are the analyzer's.
TranslatorConfig TranslatorOf(const CLI::App& command, const Config& analyzer) {
  TranslatorConfig config = ReadTranslatorConfig(command);
  config.model.clear();
  config.device.clear();
  config.threads = analyzer.threads;
  config.instruction_set = analyzer.instruction_set;
  config.cache_dir = analyzer.cache_dir;
  return config;
}

void AddTranslator(const ServeArguments& serving, const Config& analyzer,
                   server::ServerOptions& options) {
  TranslatorConfig config = options.repository.defaults.checkpoints;
  if (!serving.translator && config.upstream.empty()) {
    if (serving.glossary.empty()) return;
    Invalid("--glossary needs --translator or --upstream");
  }
  if (config.upstream.empty() && service::NamesGpu(analyzer.device)) {
    Invalid(
        "the translator runs only on the CPU; to translate on a GPU, serve the model with vLLM or "
        "the like and give its URL as --upstream");
  }
  config.model = serving.translator.value_or("");
  config.glossary = serving.glossary;
  config.queue_capacity = analyzer.queue_capacity;
  options.translator = config;
}

// MODEL, or NAME=MODEL. A folder's own name may have an equals sign.
server::NamedModel ReadModelArgument(const std::string& argument) {
  const size_t equals = argument.find('=');
  if (std::error_code ignored; equals == std::string::npos || fs::exists(argument, ignored)) {
    return {"", argument};
  }
  server::NamedModel named{argument.substr(0, equals), argument.substr(equals + 1)};
  if (named.name.empty() || named.model.empty() || !text::IsValidUtf8(named.name)) {
    Invalid("--model takes MODEL or NAME=MODEL, not \"{}\"", argument);
  }
  return named;
}

// Tells the analyzer's model from the others. Without --model, the configuration's is the only one.
void AddModels(const ServeArguments& serving, Config config, server::ServerOptions& options) {
  std::vector<server::NamedModel> models(serving.models.size());
  std::ranges::transform(serving.models, models.begin(), ReadModelArgument);
  if (models.empty() && !serving.no_analyzer) models.push_back({"", config.model});
  const std::string adapter = std::exchange(config.adapter, {});
  const auto takes_tasks = [&config](const server::NamedModel& named) {
    config.model = named.model;
    return service::TakesTasks(config);
  };
  // An adapter's base may look like any other encoder.
  const bool first_is_base = !adapter.empty() && std::ranges::none_of(models, takes_tasks);
  for (const server::NamedModel& named : models) {
    const bool is_base = first_is_base && &named == models.data();
    if (!takes_tasks(named) && !is_base) {
      options.own_models.push_back(named);
    } else if (!serving.no_analyzer) {
      if (options.analyzer) {
        Invalid("a server has one model that takes tasks, but \"{}\" and \"{}\" both do",
                options.analyzer->model, named.model);
      }
      options.analyzer = config;
      options.analyzer->adapter = adapter;
      if (!named.name.empty()) options.analyzer_name = named.name;
    }
  }
  Config& own = options.repository.defaults.predictors.config = std::move(config);
  for (const auto& [setting, flag] :
       {std::pair(&own.tasks, "--tasks"), std::pair(&own.upstream, "--opinion-upstream")}) {
    if (!std::exchange(*setting, {}).empty() && !options.analyzer && !serving.no_analyzer) {
      Invalid("{} is for a model that takes tasks; add one, such as --model default", flag);
    }
  }
}

server::ServerOptions OptionsOf(const ServeArguments& serving, const CLI::App& command) {
  server::ServerOptions options = serving.server;
  // An empty one counts too, and is refused, unless a file of keys closes the server anyway.
  const char* key = std::getenv("XIYI_API_KEY");
  if (key != nullptr && options.access.api_keys.empty() &&
      (*key != '\0' || options.access.api_key_file.empty())) {
    options.access.api_keys.emplace_back(key);
  }
  if (serving.no_analyzer && !serving.tasks.empty()) {
    Invalid("--tasks cannot go with --no-analyzer");
  }
  if (serving.no_analyzer && Given(command, "--opinion-upstream")) {
    Invalid("--opinion-upstream cannot go with --no-analyzer");
  }
  kserve::RepositoryOptions& repository = options.repository;
  if (!repository.load_at_start.empty() && repository.mode != kserve::ControlMode::kExplicit) {
    Invalid("--load-model needs --model-control-mode explicit");
  }
  Config config = ReadConfig(command);
  if (!serving.tasks.empty()) config.tasks = serving.tasks;
  kserve::ModelDefaults& defaults = repository.defaults;
  defaults.cache_dir = config.cache_dir;
  defaults.max_queue =
      serving.max_queue.value_or(std::min(defaults.max_queue, config.queue_capacity));
  config.queue_capacity = defaults.max_queue;
  defaults.checkpoints = TranslatorOf(command, config);
  AddTranslator(serving, config, options);
  AddModels(serving, config, options);
  if (!options.analyzer && options.own_models.empty() && !options.translator &&
      repository.folder.empty()) {
    Invalid("--no-analyzer needs --model-repository, --translator or --upstream");
  }
  return options;
}

int Serve(const ServeArguments& serving, const CLI::App& command) {
  const server::ServerOptions options = OptionsOf(serving, command);
  AllowConnections(options.limits.max_connections);
  std::signal(SIGPIPE, SIG_IGN);
  server::Server server(options, Tell);

  // Only now: while models load there is nothing to drain, and a signal should end it at once.
  sem_init(&signalled, 0, 0);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, OnSignal);
  Tell("ready: " + server.Addresses());
  while (!stop_asked) {
    if (sem_wait(&signalled) == 0 && !stop_asked) server.ReloadTasks();
  }

  server.FailReadiness();
  Tell("stopping, when all that was accepted is answered");
  std::this_thread::sleep_for(serving.drain_delay);
  constexpr Clock::duration kForever = std::chrono::years(10);
  if (server.Drain(Clock::now() + serving.exit_timeout.value_or(kForever))) return 0;
  Tell("requests were still unanswered after --exit-timeout-secs");
  _exit(kFailed);
}

constexpr double kLongestSeconds = 1e7;

template <typename Target>
void AddSeconds(CLI::App& group, const std::string& name, Target& target, double least,
                const std::string& help) {
  const auto set = [&target](double seconds) {
    target = std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
  };
  group.add_option_function<double>(name, set, help)->check(Within(least, kLongestSeconds));
}

void AddNetworkOptions(CLI::App& command, server::ServerOptions& server) {
  CLI::App& network = *command.add_option_group("Network");
  network.add_option("--host,--http-address", server.host, "Default: 127.0.0.1");
  network.add_option("--port,--http-port", server.port, "Default: 8000; 0 takes a free one");
  network.add_option("--grpc-port", server.grpc_port, "Default: 8001");
  network.add_option("--metrics-port", server.metrics_port, "Default: 8002");
  network.add_option("--io-threads", server.io_threads, "Default: one for each 8 cores")
      ->check(CLI::Range(0, 256));
  const auto add_key = [&command, &server](const std::string& key) {
    // After `--api-key=$UNSET` the parser takes the next option for the key.
    const bool missing = key.starts_with("--") &&
                         command.get_option_no_throw(key.substr(0, key.find('='))) != nullptr;
    server.access.api_keys.push_back(missing ? "" : key);
  };
  // Not envname(), which takes an empty variable for none. Each value is one key, as it is.
  network
      .add_option_function<std::string>(
          "--api-key", add_key,
          "A key that clients must send; may be repeated. Default: $XIYI_API_KEY")
      ->trigger_on_parse();
  network.add_option("--api-key-file", server.access.api_key_file, "Keys, one a line")
      ->check(CLI::ExistingPath);
  network.add_option("--allow-host", server.access.hosts,
                     "Another name of this server, such as a proxy's, or *; may be repeated");
  network.add_option("--allow-origin", server.access.origins,
                     "Another site whose pages may call the server, or *; may be repeated");
  network.add_option("--public-url", server.access.public_url,
                     "This server's address behind a proxy, for links to translated files");
  network.add_flag("--log-requests", server.log_requests, "A line for each, without its content");
}

void AddLimitOptions(CLI::App& command, ServeArguments& serving) {
  CLI::App& group = *command.add_option_group("Limits");
  http::Limits& limits = serving.server.limits;
  group.add_option("--max-queue", serving.max_queue, "For each model. Default: 512")
      ->check(CLI::Range(size_t{1}, service::kMaxQueueCapacity));
  group.add_option("--max-connections", limits.max_connections, "Default: 4096")
      ->check(CLI::Range(1, 1'000'000));
  group
      .add_option("--max-body-bytes,--http-max-input-size", limits.max_body_bytes,
                  "Default: 64 MiB")
      ->check(CLI::Range(1, INT_MAX));
  AddSeconds(group, "--request-timeout", serving.server.request_timeout, 0.001,
             "Seconds. Default: none");
  AddSeconds(group, "--client-timeout", limits.client_timeout, 0.01,
             "Seconds to send a request or take a reply. Default: 10");
  AddSeconds(group, "--keep-files", serving.server.keep_files, 0.1,
             "Seconds for which a result of /translate_file can be downloaded. Default: 1800");
  AddSeconds(group, "--drain-delay", serving.drain_delay, 0,
             "Seconds for which work is still taken after SIGTERM. Default: 0");
  AddSeconds(group, "--exit-timeout-secs", serving.exit_timeout, 0,
             "When to give up draining. Default: never");
}

void AddRepositoryOptions(CLI::App& command, ServeArguments& serving) {
  using kserve::ControlMode;
  CLI::App& group = *command.add_option_group("Model repository");
  kserve::RepositoryOptions& repository = serving.server.repository;
  CLI::Option* folder = group.add_option("--model-repository,--model-store", repository.folder,
                                         "A folder in Triton's layout");
  AddChoice<ControlMode>(group, "--model-control-mode", repository.mode,
                         {{"none", ControlMode::kNone},
                          {"poll", ControlMode::kPoll},
                          {"explicit", ControlMode::kExplicit}},
                         "Default: none")
      ->needs(folder);
  group.add_option("--load-model", repository.load_at_start, "At the start, in explicit mode")
      ->needs(folder);
  AddSeconds(group, "--repository-poll-secs", serving.server.repository_poll, 0.01, "Default: 15");
  group.add_option("--exit-on-error", repository.exit_on_error,
                   "If a model fails at the start. Default: true");
  group.add_option("--strict-readiness", repository.strict_readiness,
                   "Whether such a model fails readiness. Default: true");
}

void AddTranslationOptions(CLI::App& command, ServeArguments& serving) {
  CLI::App& group = AddTranslatorOptions(command);
  AddText(group, "--translator", serving.translator,
          "Translate too, with a .gguf file, a folder or a hub's name. Alone: tencent/Hy-MT2-1.8B")
      ->expected(0, 1);
  group.add_option("--glossary", serving.glossary, "Terms for all: CSV, TSV or JSON")
      ->check(CLI::ExistingFile);
}

void AddModelOptions(CLI::App& command, ServeArguments& serving) {
  CLI::App& group = GroupOf(command, "Model");
  group
      .add_option("--model", serving.models,
                  "default, rex, or your own model's folder or name on a hub. May be repeated, and "
                  "NAME=MODEL serves it under that name")
      ->allow_extra_args(false);
  group.add_flag("--auto-truncate", serving.server.auto_truncate,
                 "Cut a text that is too long to embed or rank, where it would be refused");
}

int Main(int argc, char** argv) {
  ServeArguments serving;
  CLI::App app("", "xiyi");
  app.require_subcommand(1);

  CLI::App& serve = *app.add_subcommand("serve", kServeSummary);
  serve.add_option("--tasks", serving.tasks, "A JSON file of named tasks");
  serve.add_flag("--no-analyzer", serving.no_analyzer, "Serve a translator or a repository alone");
  AddNetworkOptions(serve, serving.server);
  AddModelOptions(serve, serving);
  AddAnalyzerOptions(serve);
  AddServersSecondOpinionOptions(serve);
  AddTranslationOptions(serve, serving);
  AddRepositoryOptions(serve, serving);
  AddLimitOptions(serve, serving);
  const Runner tune = SetUpTune(*app.add_subcommand("tune", kTuneSummary));

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongCall;
  }
  return serve ? Serve(serving, serve) : tune();
}

}  // namespace
}  // namespace xiyi::cli

int main(int argc, char** argv) {
  return xiyi::cli::ExitStatusOf([&] { return xiyi::cli::Main(argc, argv); });
}
