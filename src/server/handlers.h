#pragma once

#include <memory>
#include <span>
#include <string>

#include "kserve/control.h"
#include "kserve/failure.h"
#include "server/services.h"
#include "xiyi/task.h"

// What the routes do. Each responds, now or later, or throws.
namespace xiyi::server {

struct HttpCall {
  const Services& services;
  const http::Server& server;
  std::shared_ptr<http::Exchange> exchange;
  // From the path.
  std::string model{};
  std::string version{};
};

// The earlier of the server's and the request's own. It is set on the exchange too, so that it
// holds while the model is busy with a batch.
std::optional<Clock::time_point> ArmDeadline(const HttpCall& call, std::optional<double> own_ms);
std::shared_ptr<const std::atomic<bool>> Abandonment(const HttpCall& call);

// Of items that are JSON already.
std::string JsonArray(std::span<const std::string> items);
// With the time that it took, as Server-Timing.
void RespondInTime(http::Exchange& exchange, http::Response response);
void RespondWith(const kserve::Failure& failure, http::Exchange& exchange);

void Analyze(const HttpCall& call, TaskKind kind);
void Explain(const HttpCall& call);
void ListTasks(const HttpCall& call);
void Infer(const HttpCall& call);
void Control(const HttpCall& call, kserve::Control control);
void Health(const HttpCall& call);
void SendMetrics(const HttpCall& call);

}  // namespace xiyi::server
