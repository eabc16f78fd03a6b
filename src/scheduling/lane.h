#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "scheduling/batcher.h"
#include "scheduling/queue.h"

namespace xiyi::scheduling {

// A queue and the workers that draw on it. There is no scheduler's thread to hand work over to: an
// idle worker forms its own next batch, and the other idle ones wait for it to leave with that.
class Lane {
 public:
  enum class Pace {
    kNormal,
    kHurry,  // No batch waits to fill.
    kStop,   // Requests end with kCancelled, and then the threads. It must accept no more.
  };

  // `unfinished` is counted down, and notified, just before a request is done.
  Lane(const Policy& policy, Crew crew, std::atomic<uint32_t>& unfinished);
  ~Lane();

  // Any thread may call these.
  void Accept(Request request);
  void SetPace(Pace pace);
  // The weight of its unfinished requests.
  size_t load() const { return load_; }
  bool Lost() const;
  bool IsCaller() const;

 private:
  void Enqueue(std::list<Active>& requests);
  void Serve(Runner& runner);
  bool AwaitBatch(Batch& batch);
  void Retire(std::list<Active>& requests);

  const Crew crew_;
  std::atomic<uint32_t>& unfinished_;
  std::atomic<size_t> load_ = 0;

  // Held only to splice, so that no caller ever waits for a job's tokenising.
  std::mutex intake_mutex_;
  std::condition_variable arrival_;
  std::list<Active> intake_;
  Pace pace_ = Pace::kNormal;

  std::mutex queue_mutex_;
  Queue queue_;

  std::vector<std::jthread> threads_;
};

}  // namespace xiyi::scheduling
