#pragma once

#include <memory>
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

void RespondWith(const kserve::Failure& failure, http::Exchange& exchange);

void Analyze(const HttpCall& call, TaskKind kind);
void Explain(const HttpCall& call);
void ListTasks(const HttpCall& call);
void Infer(const HttpCall& call);
void Control(const HttpCall& call, kserve::Control control);
void Health(const HttpCall& call);
void Scrape(const HttpCall& call);

}  // namespace xiyi::server
