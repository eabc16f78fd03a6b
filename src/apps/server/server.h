#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "apps/server/access.h"
#include "apps/server/http/server.h"
#include "service/repository/repository.h"
#include "xiyi/config.h"
#include "xiyi/translator_config.h"

namespace xiyi::server {

// A user's own BERT-like model.
struct NamedModel {
  std::string name;  // Empty means the model's own.
  std::string model;
};

struct ServerOptions {
  std::string host = "127.0.0.1";
  uint16_t port = 8000;
  // Unset, they are Triton's, and the server does without one that is taken.
  std::optional<uint16_t> grpc_port;
  std::optional<uint16_t> metrics_port;
  size_t io_threads = 0;  // 0 means one for each 8 cores.
  http::Limits limits;
  std::optional<Clock::duration> request_timeout;
  // For which a file that LibreTranslate's route has made can be downloaded.
  Clock::duration keep_files = std::chrono::minutes(30);
  AccessOptions access;
  bool log_requests = false;

  std::optional<Config> analyzer;
  std::string analyzer_name = "xiyi";
  // They run with the repository's defaults.
  std::vector<NamedModel> own_models;
  bool auto_truncate = false;
  std::optional<TranslatorConfig> translator;
  kserve::RepositoryOptions repository;
  Clock::duration repository_poll = std::chrono::seconds(15);
};

// All that is served, and both protocols. It serves from when it is made.
class Server {
 public:
  // `log` is called from any thread.
  Server(const ServerOptions& options, const kserve::Repository::Log& log);
  // Drain first.
  ~Server();

  // As "http://HOST:PORT grpc=HOST:PORT metrics=HOST:PORT".
  std::string Addresses() const;

  // Soon, even if the file seems unchanged.
  void ReloadTasks();
  void FailReadiness();
  // Refuses new work. False if some that was accepted is still unanswered at `deadline`.
  bool Drain(Clock::time_point deadline);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace xiyi::server
