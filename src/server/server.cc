#include "server/server.h"

#include <condition_variable>
#include <thread>

#include "base/error.h"
#include "server/analysis_service.h"
#include "server/analyzer_servable.h"
#include "server/grpc_server.h"
#include "server/metrics.h"
#include "server/routes.h"
#include "server/translation_service.h"

namespace xiyi::server {
namespace {

using Log = kserve::Repository::Log;

constexpr uint16_t kGrpcPort = 8001;
constexpr uint16_t kMetricsPort = 8002;
constexpr size_t kCoresForAnEventLoop = 8;
constexpr auto kTasksPoll = std::chrono::milliseconds(250);

// What `work` throws is logged.
std::jthread Every(Clock::duration interval, const Log& log, std::function<void()> work) {
  return std::jthread([interval, log, work = std::move(work)](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    while (!never.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
      try {
        work();
      } catch (const std::exception& error) {
        log(Formatted("not reloaded: {}", error.what()));
      }
    }
  });
}

// Returns the port that `listen` took, or none if a port that nobody asked for was not to be had.
template <typename Listen>
std::optional<uint16_t> ListenOn(std::optional<uint16_t> asked, uint16_t otherwise,
                                 std::string_view option, const Log& log, const Listen& listen) {
  try {
    return listen(asked.value_or(otherwise));
  } catch (const Error& error) {
    if (asked) throw;
    log(Formatted("warning: {}; going without it ({} names another)", error.what(), option));
    return std::nullopt;
  }
}

size_t EventLoops() { return CeilDiv(ReadTopology().UsableCores(), kCoresForAnEventLoop); }

std::vector<kserve::Repository::Model> BuiltIn(std::optional<AnalysisService>& analysis) {
  if (!analysis) return {};
  return {ServeAnalyzer(*analysis)};
}

}  // namespace

struct Server::State {
  // Ports come before models, so that one that is taken is found out at once.
  State(const ServerOptions& options, const Log& log)
      : host(options.host),
        keys(options.api_keys, options.api_key_file),
        origins(options.allowed_origins),
        admission(options.limits),
        http(admission, options.io_threads > 0 ? options.io_threads : EventLoops()),
        port(http.Listen(host, options.port)),
        hosts(options.allowed_hosts, host, http.OnLoopback()),
        metrics_port(ListenOn(options.metrics_port, kMetricsPort, "--metrics-port", log,
                              [this](uint16_t chosen) { return http.Listen(host, chosen); })),
        medium_work(2 * EventLoops()),
        heavy_work(EventLoops()) {
    if (options.translator) {
      translation.emplace(*options.translator, options.glossary_file, metrics);
    }
    if (options.analyzer) analysis.emplace(*options.analyzer, options.tasks_file, metrics);
    repository.emplace(options.repository, BuiltIn(analysis), log);
    services.emplace(analysis ? &*analysis : nullptr, translation ? &*translation : nullptr,
                     *repository, metrics, keys, hosts, origins, admission, medium_work, heavy_work,
                     model_changes, stopping, options.request_timeout);
    grpc_port = ListenOn(options.grpc_port, kGrpcPort, "--grpc-port", log, [this](uint16_t chosen) {
      return grpc.emplace(*services, host, chosen).port();
    });
    http.Start(routes.emplace(*services, http, options.log_requests ? log : Log()));

    if (!options.tasks_file.empty()) {
      tasks_watcher = Every(kTasksPoll, log, [this, log] {
        if (analysis->named_tasks().Poll(reload_tasks.exchange(false))) {
          log("reloaded the named tasks");
        }
      });
    }
    if (options.repository.mode == kserve::ControlMode::kPoll) {
      repository_watcher = Every(options.repository_poll, log, [this] { repository->Poll(); });
    }
  }

  // Whatever may start work ends before the models do, and what their answers use after them.
  ~State() {
    tasks_watcher = {};
    repository_watcher = {};
    http.Stop();
    grpc.reset();
    model_changes.Finish();
    heavy_work.Finish();
    medium_work.Finish();
    repository.reset();
    analysis.reset();
    translation.reset();
  }

  const std::string host;
  const ApiKeys keys;
  const AllowedOrigins origins;
  http::Admission admission;
  Metrics metrics;
  std::atomic<bool> stopping = false;
  std::atomic<bool> reload_tasks = false;
  http::Server http;
  const uint16_t port;
  const AllowedHosts hosts;
  const std::optional<uint16_t> metrics_port;
  std::optional<uint16_t> grpc_port;
  http::Pool medium_work;
  http::Pool heavy_work;
  http::Pool model_changes{1};
  std::optional<TranslationService> translation;
  std::optional<AnalysisService> analysis;
  std::optional<kserve::Repository> repository;
  std::optional<Services> services;
  std::optional<Routes> routes;
  std::optional<GrpcServer> grpc;
  std::jthread tasks_watcher;
  std::jthread repository_watcher;
};

Server::Server(const ServerOptions& options, const Log& log)
    : state_(std::make_unique<State>(options, log)) {}

Server::~Server() = default;

std::string Server::Addresses() const {
  std::string addresses = "http://" + Address(state_->host, state_->port);
  if (state_->grpc_port) addresses += " grpc=" + Address(state_->host, *state_->grpc_port);
  if (state_->metrics_port) addresses += " metrics=" + Address(state_->host, *state_->metrics_port);
  return addresses;
}

void Server::ReloadTasks() { state_->reload_tasks = true; }

void Server::FailReadiness() {
  state_->stopping = true;
  if (state_->grpc) state_->grpc->SetServing(false);
}

bool Server::Drain(Clock::time_point deadline) {
  state_->admission.requests.Close();
  for (const kserve::Repository::Model& model : state_->repository->Serving()) model->Hurry();
  return state_->admission.requests.AwaitUnused(deadline);
}

}  // namespace xiyi::server
