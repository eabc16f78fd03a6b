#pragma once

#include <deque>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "analysis/engine.h"
#include "analysis/learning/reading.h"
#include "base/mutex.h"
#include "service/tasks.h"

namespace xiyi::service {

// Runs examples through the model, which is nearly all of what learning costs. Recent readings stay
// in memory and those of files in the cache folder, so only new texts are run. Safe from any
// thread.
class Readings {
 public:
  Readings(analysis::Engine& engine, Config config, ProgressCallback progress)
      : engine_(engine), config_(std::move(config)), progress_(std::move(progress)) {}

  // Only a classification by the default model's family has them.
  static bool AreMadeFor(const BoundTask& task);

  // Recalls one, or makes and remembers it. It never waits, and needs the task's `readings_seed`.
  void Submit(std::string_view text, const BoundTask& task, const CallContext& context,
              const std::function<void(analysis::Engine::Read)>& done);

  // One for each row. It waits for the model, so no worker may call it.
  std::vector<learning::SharedReading> Of(std::span<const Example> rows, const BoundTask& task,
                                          const CallContext& context);

  // Stands for all that a reading depends on, beside its text.
  uint64_t SeedOf(const BoundTask& task) const;
  // Null unless it is in memory. It spares a file that is its own examples a second pass.
  learning::SharedReading Recall(std::string_view text, uint64_t seed);

  const kernels::Kernels& kernels() const { return engine_.kernels(); }

 private:
  std::optional<Error> Run(std::span<const Example> rows, const BoundTask& task,
                           const CallContext& context, Clock::time_point until,
                           std::span<learning::SharedReading> readings);
  void Remember(std::span<const uint64_t> keys, std::span<const learning::SharedReading> readings);

  analysis::Engine& engine_;
  const Config config_;
  const ProgressCallback progress_;

  Mutex mutex_;
  std::unordered_map<uint64_t, learning::SharedReading> recent_ XIYI_GUARDED_BY(mutex_);
  std::deque<uint64_t> ages_ XIYI_GUARDED_BY(mutex_);
  size_t floats_ XIYI_GUARDED_BY(mutex_) = 0;
};

}  // namespace xiyi::service
