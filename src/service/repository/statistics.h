#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <map>

#include "base/call_context.h"
#include "base/mutex.h"
#include "runtime/onnx/phases.h"

namespace xiyi::kserve {

using onnx::Phases;

// What one version of a model has done. Safe from any thread.
class Statistics {
 public:
  enum Reason { kRejected, kCancelled, kBackend, kOther, kReasons };
  struct Batches {
    uint64_t count = 0;
    Phases time;
  };
  struct Totals {
    uint64_t successes = 0;
    uint64_t rows = 0;
    Clock::duration success_time{};
    Clock::duration queue_time{};
    Phases compute_time;
    std::array<uint64_t, kReasons> failures{};
    Clock::duration failure_time{};
    std::chrono::system_clock::time_point last_request;
    uint64_t executions = 0;
    std::map<size_t, Batches> by_size;
  };

  void CountSuccess(size_t rows, Clock::duration total, Clock::duration queued,
                    const Phases& phases);
  // `ran` is whether the model had begun on it.
  void CountFailure(const Error& error, bool ran, Clock::duration total);
  void CountBatch(size_t rows, const Phases& phases);
  Totals Read() const;

  // Accepted, and not yet begun.
  std::atomic<size_t> pending = 0;
  std::atomic<double> load_seconds = 0;

 private:
  mutable Mutex mutex_;
  Totals totals_ XIYI_GUARDED_BY(mutex_);
};

}  // namespace xiyi::kserve
