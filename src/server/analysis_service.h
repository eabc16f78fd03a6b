#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/quota.h"
#include "http/pool.h"
#include "server/analysis_call.h"
#include "server/named_tasks.h"

namespace xiyi::server {

class Metrics;

struct Analysis {
  std::vector<std::string> rows;  // Each text's JSON.
  std::string model_version;
  // What ended the whole request: its task, a full queue, its deadline, its client's leaving, or
  // the failure of its one `text`.
  std::optional<Error> error;
};

// Requests for analysis, from any protocol, on one engine. Safe from any thread.
class AnalysisService {
 public:
  using Done = std::function<void(Analysis)>;

  // Returns when the model is warm. `config.queue_capacity` bounds the texts of all requests.
  AnalysisService(const Config& config, const std::string& tasks_file, Metrics& metrics);
  // Waits for unfinished requests.
  ~AnalysisService();

  // Both throw, or else call `done` once, on any thread.
  //
  // Once a call is admitted all its texts run, a few at a time so that it takes turns with others.
  // Of `options` it reads the deadline and `cancelled`. With kClassify an extraction is refused.
  void Submit(AnalysisCall call, TaskKind kind, Options options, const Done& done);
  // The task's JSON is the one row.
  void Explain(const TaskSource& source, const Done& done);

  std::string ListTasks() const;

  void Hurry() { engine_.Hurry(); }
  bool Lost() const { return engine_.Lost(); }
  NamedTasks& named_tasks() { return named_tasks_; }
  Statistics GetStatistics() const { return engine_.GetStatistics(); }
  size_t queued_texts() const { return places_.used(); }

 private:
  class Run;

  std::vector<BoundTask> Named(const TaskSource& source) const;
  void WithTasks(const TaskSource& source, TaskKind kind, size_t texts, const Done& on_failure,
                 std::function<void(std::vector<BoundTask>)> next);
  Quota::Share TakePlaces(size_t count, const std::vector<std::string>& tasks, size_t texts);

  Metrics& metrics_;
  Quota places_;
  analysis::Engine engine_;
  NamedTasks named_tasks_;
  std::mutex compiled_mutex_;
  std::map<std::string, Task> compiled_;
  http::Pool compilers_{2};
};

}  // namespace xiyi::server
