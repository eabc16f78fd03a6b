#include "apps/server/metrics.h"

#include <prometheus/text_serializer.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <numeric>

#include "apps/server/libretranslate/downloads.h"
#include "service/writers.h"

namespace xiyi::server {
namespace {

using prometheus::MetricType;
using Labels = std::vector<prometheus::ClientMetric::Label>;

// Values that are counted elsewhere, gathered into families.
class Scrape {
 public:
  explicit Scrape(std::vector<prometheus::MetricFamily> families)
      : families_(std::move(families)) {}

  void Counter(const char* name, const char* help, auto value, const Labels& labels = {}) {
    Add(name, help, MetricType::Counter, labels).counter.value = static_cast<double>(value);
  }
  void Gauge(const char* name, const char* help, auto value, const Labels& labels = {}) {
    Add(name, help, MetricType::Gauge, labels).gauge.value = static_cast<double>(value);
  }
  std::string Text() const { return prometheus::TextSerializer().Serialize(families_); }

 private:
  prometheus::ClientMetric& Add(const char* name, const char* help, MetricType type,
                                const Labels& labels) {
    auto family = std::ranges::find(families_, name, &prometheus::MetricFamily::name);
    if (family == families_.end()) family = families_.insert(family, {name, help, type, {}});
    prometheus::ClientMetric& metric = family->metric.emplace_back();
    metric.label = labels;
    return metric;
  }

  std::vector<prometheus::MetricFamily> families_;
};

void AddModel(const kserve::Servable& model, Scrape& scrape) {
  const kserve::Statistics& statistics = *model.statistics();
  const kserve::Statistics::Totals totals = statistics.Read();
  const Labels labels = {{"model", model.name()}, {"version", std::to_string(model.version())}};
  const auto time = [&](const char* name, const char* help, std::chrono::nanoseconds sum) {
    scrape.Counter(name, help, sum / std::chrono::microseconds(1), labels);
  };
  scrape.Counter("nv_inference_request_success", "Requests answered", totals.successes, labels);
  for (size_t i = 0; const char* reason : {"REJECTED", "CANCELED", "BACKEND", "OTHER"}) {
    Labels with_reason = labels;
    with_reason.insert(with_reason.begin() + 1, {"reason", reason});
    scrape.Counter("nv_inference_request_failure", "Requests that failed", totals.failures[i++],
                   with_reason);
  }
  scrape.Counter("nv_inference_count", "Rows answered", totals.rows, labels);
  scrape.Counter("nv_inference_exec_count", "Batches run", totals.executions, labels);
  time("nv_inference_request_duration_us", "Requests' whole time", totals.success_time);
  time("nv_inference_queue_duration_us", "Requests' time in the queue", totals.queue_time);
  time("nv_inference_compute_input_duration_us", "Requests' time in joining inputs",
       totals.compute_time.input);
  time("nv_inference_compute_infer_duration_us", "Requests' time in the model",
       totals.compute_time.infer);
  time("nv_inference_compute_output_duration_us", "Requests' time in sharing out outputs",
       totals.compute_time.output);
  scrape.Gauge("nv_inference_pending_request_count", "Requests accepted and not yet begun",
               statistics.pending.load(), labels);
  scrape.Gauge("nv_model_load_duration_secs", "The last load's time",
               statistics.load_seconds.load(), labels);
}

void AddOwnModel(const kserve::PredictorServable& model, Scrape& scrape) {
  const Statistics counts = model.service().GetStatistics();
  const Labels labels = {{"model", model.name()}, {"version", std::to_string(model.version())}};
  scrape.Gauge("xiyi_model_queue_texts", "Places held in a model's queue",
               model.service().queued_texts(), labels);
  scrape.Counter("xiyi_model_started_texts_total", "Its texts whose first batch has begun",
                 counts.started, labels);
  scrape.Counter("xiyi_model_queue_seconds_total", "How long they waited for it",
                 counts.queue_seconds, labels);
  scrape.Counter("xiyi_model_batches_total", "Its batches", counts.batches, labels);
  scrape.Counter("xiyi_model_tokens_total", "Its tokens", counts.tokens, labels);
}

void AddMemory(Scrape& scrape) {
  std::ifstream machine("/proc/meminfo");
  std::map<std::string, uint64_t> kibibytes;
  for (std::string key, rest; machine >> key >> kibibytes[key] && std::getline(machine, rest);) {
  }
  const uint64_t total = kibibytes["MemTotal:"] << 10;
  scrape.Gauge("nv_cpu_memory_total_bytes", "The machine's memory", total);
  scrape.Gauge("nv_cpu_memory_used_bytes", "The machine's memory in use",
               total - (kibibytes["MemAvailable:"] << 10));
  uint64_t mapped = 0;
  uint64_t resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  scrape.Gauge("process_resident_memory_bytes", "The server's resident memory",
               resident * sysconf(_SC_PAGESIZE));
}

const char* OutcomeOf(const std::optional<Error>& error) {
  if (!error) return "ok";
  if (error->code() == ErrorCode::kOverloaded) return "refused";
  if (error->code() == ErrorCode::kDeadlineExceeded) return "late";
  if (error->code() == ErrorCode::kIncomplete) return "incomplete";
  return error->code() == ErrorCode::kCancelled ? "cancelled" : "error";
}

std::string TaskLabel(std::string_view name) { return std::string(name.empty() ? "ad_hoc" : name); }

// A report's time counts only without an error.
void Count(const service::Report& report, const prometheus::Labels& name,
           prometheus::Family<prometheus::Counter>& counts,
           prometheus::Family<prometheus::Histogram>& times,
           const prometheus::Histogram::BucketBoundaries& bounds) {
  counts.Add({*name.begin(), {"outcome", OutcomeOf(report.error)}})
      .Increment(static_cast<double>(report.count));
  if (!report.error)
    times.Add(name, bounds).Observe(std::chrono::duration<double>(report.time).count());
}

}  // namespace

void Metrics::CountAnalysis(const service::Report& report) {
  static const std::vector<double> kBounds = {0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5,
                                              1,     2.5,  5,     10,   30,  60};
  Count(report, {{"task", TaskLabel(report.name)}}, texts_, durations_, kBounds);
}

void Metrics::CountAnswerers(const service::Analyses& analyses) {
  for (size_t task = 0; task < analyses.tasks.size(); ++task) {
    std::map<Answerer, double> answers;
    double unconfirmed = 0;
    for (size_t text = 0; text < analyses.texts.size(); ++text) {
      const Outcome& outcome = analyses.Of(text, task);
      if (outcome.error || !outcome.answered_by) continue;
      ++answers[*outcome.answered_by];
      if (!outcome.unconfirmed.empty()) ++unconfirmed;
    }
    const std::string name = TaskLabel(analyses.tasks[task].entry);
    for (const auto& [who, count] : answers) {
      answers_.Add({{"task", name}, {"answered_by", std::string(service::NameOf(who))}})
          .Increment(count);
    }
    if (unconfirmed > 0) unconfirmed_.Add({{"task", name}}).Increment(unconfirmed);
  }
}

void Metrics::CountPrediction(const std::string& model, const service::Report& report) {
  static const std::vector<double> kBounds = {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1,
                                              0.25,  0.5,    1,     2.5,  10,    60};
  Count(report, {{"model", model}}, predictions_, prediction_durations_, kBounds);
}

void Metrics::CountTranslation(const service::Report& report) {
  static const std::vector<double> kBounds = {0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800};
  Count(report, {{"kind", std::string(report.name)}}, translations_, translation_durations_,
        kBounds);
  for (const TranslationNote& note : report.notes) {
    notes_.Add({{"kind", std::string(NameOf(note.kind))}}).Increment();
  }
}

double Metrics::CpuUtilization() {
  // user, nice, system, idle, iowait, irq, softirq, steal
  std::array<uint64_t, 8> ticks{};
  std::ifstream file("/proc/stat");
  std::string all_cpus;
  file >> all_cpus;
  for (uint64_t& count : ticks) file >> count;
  const uint64_t all = std::reduce(ticks.begin(), ticks.end());
  const uint64_t busy = all - ticks[3] - ticks[4];
  const auto elapsed = static_cast<double>(all - all_ticks_.exchange(all));
  const auto worked = static_cast<double>(busy - busy_ticks_.exchange(busy));
  return elapsed > 0 ? std::min(worked / elapsed, 1.0) : 0;
}

std::string Metrics::Text(const Services& services, size_t connections) {
  Scrape scrape(registry_.Collect());
  if (services.analysis != nullptr) {
    const Statistics analyzer = services.analysis->GetStatistics();
    scrape.Gauge("xiyi_analysis_queue_texts", "Places held in the queue",
                 services.analysis->queued_texts());
    scrape.Counter("xiyi_analysis_started_texts_total", "Texts whose first batch has begun",
                   analyzer.started);
    scrape.Counter("xiyi_analysis_queue_seconds_total", "How long they waited for it",
                   analyzer.queue_seconds);
    scrape.Counter("xiyi_analysis_batches_total", "The encoder's batches", analyzer.batches);
    scrape.Counter("xiyi_analysis_tokens_total", "The encoder's tokens", analyzer.tokens);
  }
  if (services.translation != nullptr) {
    scrape.Gauge("xiyi_translation_queue_texts", "Places held in the translator's queue",
                 services.translation->queued_texts());
    scrape.Gauge("xiyi_translation_kept_bytes", "Room held by files that can be downloaded",
                 services.downloads.used_bytes());
    const service::GenerationCounts counts = services.translation->counts();
    scrape.Counter("xiyi_generation_steps_total", "The decoder's steps", counts.steps);
    scrape.Counter("xiyi_generation_prompt_tokens_total", "Prompts' tokens", counts.prompt_tokens);
    scrape.Counter("xiyi_generation_cached_tokens_total", "Those that were not computed again",
                   counts.cached_prompt_tokens);
    scrape.Counter("xiyi_generation_output_tokens_total", "Tokens made", counts.output_tokens);
  }
  for (size_t status = 0; status < responses_.size(); ++status) {
    if (responses_[status] == 0) continue;
    scrape.Counter("xiyi_http_requests_total", "Responses", responses_[status].load(),
                   {{"status", std::to_string(status)}});
  }
  scrape.Gauge("xiyi_http_connections", "Open connections", connections);
  for (const kserve::Repository::Model& model : services.repository.Serving()) {
    AddModel(*model, scrape);
    if (const auto* own = dynamic_cast<const kserve::PredictorServable*>(model.get())) {
      AddOwnModel(*own, scrape);
    }
  }
  scrape.Gauge("nv_cpu_utilization", "Of the machine, since the last scrape", CpuUtilization());
  AddMemory(scrape);
  return scrape.Text();
}

}  // namespace xiyi::server
