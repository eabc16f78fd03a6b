#pragma once

#include "apps/server/access.h"
#include "apps/server/http/quotas.h"
#include "service/analysis.h"
#include "service/executor.h"
#include "service/repository/repository.h"
#include "service/translation.h"

namespace xiyi::server {

class Downloads;
class Metrics;

// What both protocols serve, borrowed.
struct Services {
  // The earlier of the request's own and the server's.
  std::optional<Clock::time_point> Deadline(Clock::time_point received,
                                            std::optional<Clock::time_point> own) const {
    if (!request_timeout) return own;
    return std::min(received + *request_timeout, own.value_or(Clock::time_point::max()));
  }

  service::AnalysisService* analysis;        // Null with --no-analyzer.
  service::TranslationService* translation;  // Null without a translator.
  kserve::Repository& repository;
  Metrics& metrics;
  const Access& access;
  http::Quotas& quotas;
  Downloads& downloads;
  // Reads and writes what is too large for an event loop or a model's thread.
  service::Executor& executor;
  service::Executor& model_changes;
  service::Executor& jobs;
  const std::atomic<bool>& stopping;
  std::optional<Clock::duration> request_timeout;
  std::string analyzer_name;
  // Whether a long text is cut where a protocol would refuse it.
  bool auto_truncate;
};

// The analyzer as a KServe model, with string tensors.
kserve::Repository::Model ServeAnalyzer(const std::string& name, service::AnalysisService& analysis,
                                        service::Executor& executor, Metrics& metrics);

// About the bytes of their JSON, as a cost for the executor.
size_t WritingCost(const service::Analyses& analyses);
size_t WritingCost(const service::Translations& translations);
size_t WritingCost(const FileTranslation& file);

}  // namespace xiyi::server
