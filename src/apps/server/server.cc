#include "apps/server/server.h"

#include <algorithm>
#include <semaphore>
#include <thread>

#include "apps/server/handlers.h"
#include "apps/server/kserve/grpc_server.h"
#include "apps/server/libretranslate/downloads.h"
#include "apps/server/metrics.h"
#include "base/error.h"
#include "base/topology.h"

namespace xiyi::server {
namespace {

using Log = kserve::Repository::Log;

constexpr uint16_t kGrpcPort = 8001;
constexpr uint16_t kMetricsPort = 8002;
constexpr size_t kCoresForAnEventLoop = 8;
// Enough of one request's short texts to fill a batch.
constexpr size_t kTextsAtOnce = 16;
constexpr Clock::duration kLongestBetweenSweeps = std::chrono::seconds(10);

// What `work` throws is logged.
std::jthread Every(Clock::duration interval, const Log& log, std::function<void()> work) {
  return std::jthread([interval, log, work = std::move(work)](const std::stop_token& stop) {
    std::binary_semaphore stopped(0);
    const std::stop_callback on_stop(stop, [&] { stopped.release(); });
    while (!stopped.try_acquire_for(interval)) {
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

size_t EventLoops() {
  return (ReadTopology().UsableCores() + kCoresForAnEventLoop - 1) / kCoresForAnEventLoop;
}

}  // namespace

struct Server::State {
  // Ports come before models, so that one that is taken is found out at once.
  State(const ServerOptions& options, const Log& log)
      : host(options.host),
        quotas(options.limits),
        downloads(options.keep_files, quotas),
        http(quotas, options.io_threads > 0 ? options.io_threads : EventLoops()),
        port(http.Listen(host, options.port)),
        access(options.access, host, http.OnLoopback()),
        metrics_port(ListenOn(options.metrics_port, kMetricsPort, "--metrics-port", log,
                              [this](uint16_t chosen) { return http.Listen(host, chosen); })),
        executor(2 * EventLoops()) {
    if (options.translator) {
      translation
          .emplace(*options.translator,
                   service::ServiceOptions{
                       .observer = std::bind_front(&Metrics::CountTranslation, &metrics),
                       .log = log,
                       .document_bytes = 2 * options.translator->max_text_bytes})
          .WarmUp();
      downloads_sweeper = Every(std::min(options.keep_files, kLongestBetweenSweeps), log,
                                [this] { downloads.RemoveExpired(); });
    }
    std::vector<kserve::Repository::Model> built_in;
    if (options.analyzer) {
      const auto observer = std::bind_front(&Metrics::CountAnalysis, &metrics);
      analysis
          .emplace(*options.analyzer,
                   service::ServiceOptions{
                       .observer = observer, .log = log, .texts_at_once = kTextsAtOnce})
          .WarmUp();
      built_in.push_back(ServeAnalyzer(options.analyzer_name, *analysis, executor, metrics));
    }
    kserve::RepositoryOptions stored = options.repository;
    kserve::PredictorHost& predictors = stored.defaults.predictors;
    predictors.executor = &executor;
    predictors.observer = std::bind_front(&Metrics::CountPrediction, &metrics);
    for (const auto& [name, model] : options.own_models) {
      kserve::Repository::Model loaded = kserve::PredictorServable::Load(model, name, predictors);
      if (std::ranges::count(built_in, loaded->name(), &kserve::Servable::name) > 0) {
        Invalid("two models are called {}; give each a name of its own, as --model NAME=MODEL",
                loaded->name());
      }
      built_in.push_back(std::move(loaded));
    }
    repository.emplace(std::move(stored), built_in, log);
    services.emplace(analysis ? &*analysis : nullptr, translation ? &*translation : nullptr,
                     *repository, metrics, access, quotas, downloads, executor, model_changes, jobs,
                     stopping, options.request_timeout, options.analyzer_name,
                     options.auto_truncate);
    grpc_port = ListenOn(options.grpc_port, kGrpcPort, "--grpc-port", log, [this](uint16_t chosen) {
      return grpc.emplace(*services, host, chosen).port();
    });
    http.Start(routes.emplace(*services, http, options.log_requests ? log : Log()));
    if (options.repository.mode == kserve::ControlMode::kPoll) {
      repository_watcher = Every(options.repository_poll, log, [this] { repository->Poll(); });
    }
  }

  // Whatever may start work ends before the models do, and what their answers use after them.
  ~State() {
    repository_watcher = {};
    http.Stop();
    grpc.reset();
    model_changes.Finish();
    executor.Finish();
    jobs.Finish();
    repository.reset();
    analysis.reset();
    translation.reset();
  }

  const std::string host;
  http::Quotas quotas;
  Downloads downloads;
  Metrics metrics;
  std::atomic<bool> stopping = false;
  http::Server http;
  const uint16_t port;
  const Access access;
  const std::optional<uint16_t> metrics_port;
  std::optional<uint16_t> grpc_port;
  service::Executor executor;
  service::Executor model_changes{1};
  service::Executor jobs{2};
  std::optional<service::TranslationService> translation;
  std::optional<service::AnalysisService> analysis;
  std::optional<kserve::Repository> repository;
  std::optional<Services> services;
  std::optional<Routes> routes;
  std::optional<GrpcServer> grpc;
  std::jthread repository_watcher;
  std::jthread downloads_sweeper;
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

void Server::ReloadTasks() {
  if (state_->analysis) state_->analysis->ReloadTasks();
}

void Server::FailReadiness() {
  state_->stopping = true;
  if (state_->grpc) state_->grpc->SetServing(false);
}

bool Server::Drain(Clock::time_point deadline) {
  state_->quotas.requests.Close();
  if (state_->grpc) state_->grpc->BeginDrain();
  for (const kserve::Repository::Model& model : state_->repository->Serving()) model->Flush();
  return state_->quotas.requests.AwaitUnused(deadline);
}

}  // namespace xiyi::server
