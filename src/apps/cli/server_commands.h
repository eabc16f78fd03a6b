#pragma once

#include <optional>
#include <string>

#include "apps/cli/options.h"
#include "apps/server/server.h"

// The commands of xiyi-server. Each returns the exit status, or throws Error.
namespace xiyi::cli {

struct ServeArguments {
  server::ServerOptions server;
  bool no_analyzer = false;
  std::string tasks;
  std::string glossary;
  std::optional<std::string> translator;  // Its model. Empty means the default.
  std::optional<size_t> max_queue;
  Clock::duration drain_delay{};
  std::optional<Clock::duration> exit_timeout;
};

struct TuneArguments {
  std::string model;
  double p99_ms = 10;
  double seconds = 1;
  size_t max_batch_size = 64;
  int64_t length = 128;
  std::string output;
};

int Serve(const ServeArguments& serving, const CLI::App& command);
int Tune(const TuneArguments& tuning, Format format);

}  // namespace xiyi::cli
