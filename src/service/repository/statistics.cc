#include "service/repository/statistics.h"

namespace xiyi::kserve {

void Statistics::CountSuccess(size_t rows, Clock::duration total, Clock::duration queued,
                              const Phases& phases) {
  const MutexLock lock(mutex_);
  ++totals_.successes;
  totals_.rows += rows;
  totals_.success_time += total;
  totals_.queue_time += queued;
  totals_.compute_time += phases;
  totals_.last_request = std::chrono::system_clock::now();
}

void Statistics::CountFailure(const Error& error, bool ran, Clock::duration total) {
  Reason reason = ran ? kBackend : kOther;
  if (error.code() == ErrorCode::kOverloaded || error.code() == ErrorCode::kDeadlineExceeded) {
    reason = kRejected;
  }
  if (error.code() == ErrorCode::kCancelled) reason = kCancelled;
  const MutexLock lock(mutex_);
  ++totals_.failures[reason];
  totals_.failure_time += total;
  totals_.last_request = std::chrono::system_clock::now();
}

void Statistics::CountBatch(size_t rows, const Phases& phases) {
  const MutexLock lock(mutex_);
  ++totals_.executions;
  Batches& batches = totals_.by_size[rows];
  ++batches.count;
  batches.time += phases;
}

Statistics::Totals Statistics::Read() const {
  const MutexLock lock(mutex_);
  return totals_;
}

}  // namespace xiyi::kserve
