#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "base/topology.h"
#include "scheduling/policy.h"
#include "scheduling/request.h"

namespace xiyi::scheduling {

enum class WhenFull { kWait, kRefuse };

// A thread that runs one batch at a time.
struct Worker {
  std::unique_ptr<Runner> runner;
  Core core{};  // Without CPUs, it is left to the system.
};

// Workers that share a queue.
using Crew = std::vector<Worker>;

class Lane;

// Takes any number of threads' requests, and gives each to the crew with the least to do.
class Batcher {
 public:
  // The policy must pass Check.
  Batcher(const Policy& policy, std::vector<Crew> crews);
  // Ends unfinished requests with kCancelled. Their callbacks must not submit to it.
  ~Batcher();

  // A refused request is done at once, with kOverloaded.
  void Submit(Request request, WhenFull when_full);

  // From now on no batch waits to fill.
  void Hurry();
  // The same, and returns when no request is unfinished.
  void Drain();

  // Whether the caller is a job or a `done` callback, for which waiting would be a deadlock.
  bool OnWorkerThread() const;

  // Whether no crew can work any more.
  bool Lost() const;

  size_t workers() const { return workers_; }

 private:
  bool Admit(WhenFull when_full);

  const size_t capacity_;
  size_t workers_ = 0;
  std::atomic<uint32_t> unfinished_ = 0;
  std::vector<std::unique_ptr<Lane>> lanes_;
};

}  // namespace xiyi::scheduling
