#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>

#include "scheduling/job.h"
#include "xiyi/error.h"

namespace xiyi::scheduling {

// The lock-free queue indexes its nodes with 16 bits.
inline constexpr size_t kMaxQueueCapacity = 65'000;

struct Request {
  Job job;
  std::optional<std::chrono::steady_clock::time_point> deadline;
  std::shared_ptr<const std::atomic<bool>> cancelled;
  // Called once, after the job is destroyed. What it throws is ignored.
  std::function<void(std::optional<Error>)> done;
};

enum class WhenFull { kWait, kRefuse };

// Gathers the passes of any number of threads' requests into batches for one device.
//
// There is no timer: an idle worker starts at once with what there is, and whatever arrives
// meanwhile makes the next batch. Requests take turns, a pass each, until the token budget is met.
class Batcher {
 public:
  // `capacity` bounds the unfinished requests.
  Batcher(std::unique_ptr<kernels::Device> device, size_t batch_tokens, size_t capacity);
  // Ends unfinished requests with kCancelled.
  ~Batcher();

  // A refused request is done at once, with kOverloaded.
  void Submit(Request request, WhenFull when_full);

  // Whether the caller is a job or a `done` callback, for which waiting would be a deadlock.
  bool OnWorkerThread() const;

 private:
  class Worker;
  std::unique_ptr<Worker> worker_;
};

// What was caught, as an Error. Call it in a catch block.
Error CurrentError();

}  // namespace xiyi::scheduling
