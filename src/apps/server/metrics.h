#pragma once

#include <prometheus/family.h>
#include <prometheus/metric_family.h>
#include <prometheus/registry.h>

#include <array>
#include <atomic>
#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "service/repository/repository.h"
#include "service/translation.h"
#include "xiyi/statistics.h"

namespace xiyi::server {

// All that Prometheus is told. Safe from any thread.
class Metrics {
 public:
  // What is read at the time of a scrape.
  struct Readings {
    std::vector<kserve::Repository::Model> models;
    size_t connections = 0;
    std::optional<Statistics> analyzer{};
    size_t queued_texts = 0;
    std::optional<service::GenerationCounts> generator{};
    size_t queued_translations = 0;
  };

  Metrics();

  void CountAnalysis(const service::Report& report);
  void CountTranslation(const service::Report& report);
  void CountResponse(int status) { ++responses_[status % responses_.size()]; }

  std::string Text(const Readings& readings);

 private:
  double CpuUtilization();

  prometheus::Registry registry_;
  prometheus::Family<prometheus::Counter>& texts_;
  prometheus::Family<prometheus::Histogram>& durations_;
  prometheus::Family<prometheus::Counter>& translations_;
  prometheus::Family<prometheus::Histogram>& translation_durations_;
  prometheus::Family<prometheus::Counter>& notes_;
  std::array<std::atomic<uint64_t>, 600> responses_{};
  // The machine's clock ticks at the last scrape.
  std::atomic<uint64_t> busy_ticks_ = 0;
  std::atomic<uint64_t> all_ticks_ = 0;
};

}  // namespace xiyi::server
