#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <optional>

#include "onnx/phases.h"
#include "xiyi/error.h"

namespace xiyi::kserve {

using Clock = std::chrono::steady_clock;

// What one version of a model has done. Safe from any thread.
class Statistics {
 public:
  enum Reason { kRejected, kCancelled, kBackend, kOther, kReasons };
  struct Batches {
    uint64_t count = 0;
    onnx::Phases time;
  };
  struct Totals {
    uint64_t successes = 0;
    uint64_t rows = 0;
    Clock::duration success_time{};
    Clock::duration queue_time{};
    onnx::Phases compute_time;
    std::array<uint64_t, kReasons> failures{};
    Clock::duration failure_time{};
    std::chrono::system_clock::time_point last_request;
    uint64_t executions = 0;
    std::map<size_t, Batches> by_size;
  };

  void CountSuccess(size_t rows, Clock::duration total, Clock::duration queued,
                    const onnx::Phases& phases);
  // `ran` is whether the model had begun on it.
  void CountFailure(const Error& error, bool ran, Clock::duration total);
  void CountBatch(size_t rows, const onnx::Phases& phases);
  Totals Read() const;

  // Accepted, and not yet begun.
  std::atomic<size_t> pending = 0;
  std::atomic<double> load_seconds = 0;

 private:
  mutable std::mutex mutex_;
  Totals totals_;
};

}  // namespace xiyi::kserve
