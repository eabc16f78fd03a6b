// A server's life as a process: its limits, its signals and its end.
#include <semaphore.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/server_commands.h"
#include "cli/settings.h"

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

server::ServerOptions OptionsOf(const ServeArguments& serving, const Arguments& arguments) {
  server::ServerOptions options = serving.server;
  if (serving.no_analyzer && !options.tasks_file.empty()) {
    Fail(ErrorCode::kInvalidArgument, "--tasks cannot go with --no-analyzer");
  }
  kserve::RepositoryOptions& repository = options.repository;
  if (!repository.load_at_start.empty() && repository.mode != kserve::ControlMode::kExplicit) {
    Fail(ErrorCode::kInvalidArgument, "--load-model needs --model-control-mode explicit");
  }
  Config config = ReadConfig(arguments);
  kserve::ModelDefaults& defaults = repository.defaults;
  defaults.cache_dir = config.cache_dir;
  defaults.max_queue =
      serving.max_queue.value_or(std::min(defaults.max_queue, config.queue_capacity));
  config.queue_capacity = defaults.max_queue;
  if (!serving.no_analyzer) options.analyzer = config;
  return options;
}

}  // namespace

int Serve(const ServeArguments& serving, const Arguments& arguments) {
  const server::ServerOptions options = OptionsOf(serving, arguments);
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
  if (server.Drain(serving.exit_timeout ? http::Clock::now() + *serving.exit_timeout
                                        : http::Clock::time_point::max())) {
    return 0;
  }
  Tell("requests were still unanswered after --exit-timeout-secs");
  _exit(kFailed);
}

}  // namespace xiyi::cli
