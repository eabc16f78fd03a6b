#pragma once

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <array>
#include <atomic>
#include <string>

#include "apps/server/services.h"

namespace xiyi::server {

// All that Prometheus is told. Safe from any thread.
class Metrics {
 public:
  void CountAnalysis(const service::Report& report);
  // Of a call that was answered.
  void CountAnswerers(const service::Analyses& analyses);
  void CountPrediction(const std::string& model, const service::Report& report);
  void CountTranslation(const service::Report& report);
  void CountResponse(int status) { ++responses_[status % responses_.size()]; }

  std::string Text(const Services& services, size_t connections);

 private:
  double CpuUtilization();

  prometheus::Registry registry_;

  auto Register(auto builder, const char* name, const char* help)
      -> decltype(builder.Register(registry_)) {
    return builder.Name(name).Help(help).Register(registry_);
  }

  prometheus::Family<prometheus::Counter>& texts_ = Register(
      prometheus::BuildCounter(), "xiyi_task_texts_total", "Texts, by what became of them");
  prometheus::Family<prometheus::Histogram>& durations_ =
      Register(prometheus::BuildHistogram(), "xiyi_task_duration_seconds",
               "From a text's entering the queue to its answer");
  prometheus::Family<prometheus::Counter>& answers_ =
      Register(prometheus::BuildCounter(), "xiyi_task_answers_total",
               "Texts of tasks with examples or an upstream, by who answered them");
  prometheus::Family<prometheus::Counter>& unconfirmed_ =
      Register(prometheus::BuildCounter(), "xiyi_task_unconfirmed_total",
               "Texts about which the upstream was asked in vain");
  prometheus::Family<prometheus::Counter>& predictions_ =
      Register(prometheus::BuildCounter(), "xiyi_model_texts_total",
               "Texts of users' own models, by what became of them");
  prometheus::Family<prometheus::Histogram>& prediction_durations_ =
      Register(prometheus::BuildHistogram(), "xiyi_model_duration_seconds",
               "From such a text's entering the queue to its answer");
  prometheus::Family<prometheus::Counter>& translations_ =
      Register(prometheus::BuildCounter(), "xiyi_translation_texts_total",
               "Texts and chats, by what became of them");
  prometheus::Family<prometheus::Histogram>& translation_durations_ =
      Register(prometheus::BuildHistogram(), "xiyi_translation_duration_seconds",
               "From a text's or chat's entering the queue to its answer");
  prometheus::Family<prometheus::Counter>& notes_ =
      Register(prometheus::BuildCounter(), "xiyi_translation_notes_total", "Notes on translations");
  std::array<std::atomic<uint64_t>, 600> responses_{};
  // The machine's clock ticks at the last scrape.
  std::atomic<uint64_t> busy_ticks_ = 0;
  std::atomic<uint64_t> all_ticks_ = 0;
};

}  // namespace xiyi::server
