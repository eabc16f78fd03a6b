#pragma once

#include <functional>
#include <optional>

#include "http/pool.h"
#include "http/server.h"
#include "kserve/repository.h"
#include "server/allowed_hosts.h"
#include "server/allowed_origins.h"
#include "server/api_keys.h"

namespace xiyi::server {

class AnalysisService;
class Metrics;
class TranslationService;

using http::Clock;

// What both protocols serve, borrowed.
struct Services {
  // More bytes than this are not read or written on an event loop or a model's thread.
  static constexpr size_t kLightBytes = 16 << 10;
  // More than this have threads of their own, so that they hold up only their like.
  static constexpr size_t kMediumBytes = 1 << 20;

  // The earlier of the request's own and the server's.
  std::optional<Clock::time_point> Deadline(Clock::time_point received,
                                            std::optional<Clock::time_point> own) const {
    if (!request_timeout) return own;
    return std::min(received + *request_timeout, own.value_or(Clock::time_point::max()));
  }

  template <typename Work>
  void RunBySize(size_t bytes, Work work) const {
    if (bytes <= kLightBytes) return work();
    (bytes <= kMediumBytes ? medium_work : heavy_work).Post(std::move(work));
  }

  AnalysisService* analysis;        // Null with --no-analyzer.
  TranslationService* translation;  // Null without a translator.
  kserve::Repository& repository;
  Metrics& metrics;
  const ApiKeys& keys;
  const AllowedHosts& hosts;
  const AllowedOrigins& origins;
  http::Admission& admission;
  http::Pool& medium_work;
  http::Pool& heavy_work;
  http::Pool& model_changes;
  const std::atomic<bool>& stopping;
  std::optional<Clock::duration> request_timeout;
};

}  // namespace xiyi::server
