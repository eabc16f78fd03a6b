#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/quota.h"
#include "server/analysis_call.h"
#include "server/named_tasks.h"

namespace xiyi::server {

class Metrics;

struct Analysis {
  std::vector<std::string> rows;  // Each text's JSON.
  std::string model_version;
  // What ended the whole request: its deadline, its client's leaving, or the failure of its one
  // `text`.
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

  // Throws if the call is refused. Otherwise all its texts run, a few at a time so that it takes
  // turns with others, and `done` is called once, on any thread. Of `options` it reads the deadline
  // and `cancelled`. With kClassify an extraction is refused.
  void Submit(AnalysisCall call, TaskKind kind, Options options, Done done);

  std::string Explain(const TaskSource& source);
  std::string ListTasks() const;

  NamedTasks& named_tasks() { return named_tasks_; }
  Statistics GetStatistics() const { return engine_.GetStatistics(); }
  size_t queued_texts() const { return places_.used(); }

 private:
  class Run;

  std::vector<BoundTask> Resolve(const TaskSource& source, TaskKind kind);
  Task Compile(const TaskSource& source, TaskKind kind);

  Metrics& metrics_;
  Quota places_;
  analysis::Engine engine_;
  NamedTasks named_tasks_;
  std::mutex compiled_mutex_;
  std::map<std::string, Task> compiled_;
};

}  // namespace xiyi::server
