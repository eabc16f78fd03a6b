#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "scheduling/placement.h"
#include "scheduling/request.h"
#include "xiyi/statistics.h"

namespace xiyi::scheduling {

// A worker looks at each of its requests between batches.
inline constexpr size_t kMaxQueueCapacity = 65'000;

enum class WhenFull { kWait, kRefuse };

class Worker;

// Takes any number of threads' requests, and gives each to the worker with the least to do.
class Batcher {
 public:
  // A worker for each place. `capacity` bounds the unfinished requests of all together.
  Batcher(kernels::Isa isa, std::span<const Place> places, size_t batch_tokens, size_t capacity);
  // Ends unfinished requests with kCancelled. Their callbacks must not submit to it.
  ~Batcher();

  // A refused request is done at once, with kOverloaded.
  void Submit(Request request, WhenFull when_full);

  // Whether the caller is a job or a `done` callback, for which waiting would be a deadlock.
  bool OnWorkerThread() const;

  size_t workers() const { return workers_.size(); }
  Statistics GetStatistics() const;

 private:
  bool Admit(WhenFull when_full);

  const kernels::Isa isa_;
  const size_t capacity_;
  std::atomic<uint32_t> unfinished_ = 0;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace xiyi::scheduling
