#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "base/topology.h"
#include "runtime/scheduling/queue.h"

namespace xiyi::scheduling {

// A thread that runs one batch at a time.
struct Worker {
  std::unique_ptr<Runner> runner;
  Core core{};  // Without CPUs, it is left to the system.
};

// Takes any number of threads' requests, and gives each to the group of workers with the least to
// do. A group shares one queue, which has no limit: admission is the service layer's job.
class Batcher {
 public:
  // The policy must pass Check.
  Batcher(const Policy& policy, std::vector<std::vector<Worker>> groups);
  ~Batcher();

  void Submit(Request request);

  // From now on no batch waits to fill.
  void Flush();
  // The same, and returns when no request is unfinished.
  void Drain();
  // Ends unfinished and later requests with kCancelled.
  void Close();

  // Whether the caller is a job or a `done` callback, for which waiting would be a deadlock.
  bool OnWorkerThread() const;

  // Whether no group can work any more.
  bool Lost() const;

  size_t workers() const { return workers_; }

 private:
  class Group;

  size_t workers_ = 0;
  std::atomic<uint32_t> unfinished_ = 0;
  std::vector<std::unique_ptr<Group>> groups_;
};

}  // namespace xiyi::scheduling
