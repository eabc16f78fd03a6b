// A server's life as a process: its limits, its signals and its end.
#include <semaphore.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include "apps/cli/server_commands.h"
#include "base/error.h"

namespace xiyi::cli {
namespace {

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
  if (!serving.no_analyzer) options.analyzer = config;
  if (!options.analyzer && !options.translator && repository.folder.empty()) {
    Invalid("--no-analyzer needs --model-repository, --translator or --upstream");
  }
  return options;
}

}  // namespace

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

}  // namespace xiyi::cli
