#pragma once

#include <list>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "analysis/engine.h"
#include "analysis/learning/learner.h"
#include "base/mutex.h"
#include "service/examples.h"
#include "service/readings.h"
#include "service/tasks.h"

namespace xiyi::service {

// Fits a learner to a task's examples, and keeps the last few. Safe from any thread.
class Learners {
 public:
  // `progress` is called on the thread that fits.
  Learners(analysis::Engine& engine, const Config& config, ProgressCallback progress)
      : max_text_bytes_(config.limits.max_text_bytes),
        readings_(engine, config, std::move(progress)) {}

  // Gives `task` its learner if that is fitted and its files are unchanged. Never waits.
  bool Find(BoundTask& task);
  // After that has failed: fits it, or waits for the thread that is doing so.
  void Fit(BoundTask& task, const CallContext& context, Quoting quoting);

  // Of the learners that are kept.
  std::vector<std::string> Faults() const;

  Readings& readings() { return readings_; }

 private:
  struct Fitted {
    std::string key;
    std::string stamps;
    std::shared_ptr<const learning::Learner> learner;
    std::vector<std::string> faults;
    size_t bytes = 0;
  };

  bool Take(const std::string& key, const std::string& stamps, BoundTask& task)
      XIYI_REQUIRES(mutex_);
  void Keep(Fitted fitted) XIYI_REQUIRES(mutex_);

  const size_t max_text_bytes_;
  Readings readings_;
  mutable Mutex mutex_;
  ConditionVariable ended_;
  std::list<Fitted> fitted_ XIYI_GUARDED_BY(mutex_);  // The last used first.
  std::set<std::string> fitting_ XIYI_GUARDED_BY(mutex_);
};

}  // namespace xiyi::service
