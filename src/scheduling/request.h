#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>

#include "base/error.h"
#include "scheduling/job.h"
#include "scheduling/priority.h"

namespace xiyi::scheduling {

// A request's standing in the queue.
struct Terms {
  // Lower goes first.
  int64_t priority = 0;
  // If no step has run by then it ends with kOverloaded, or else goes behind the punctual requests
  // of its priority.
  std::optional<Clock::time_point> start_by{};
  bool yields_when_late = false;
  // Called just before its first step runs.
  std::function<void()> on_start{};
};

struct Request {
  Job job;
  std::optional<Clock::time_point> deadline;
  std::shared_ptr<const std::atomic<bool>> cancelled;
  // Called once, after the job is destroyed. What it throws is ignored.
  std::function<void(std::optional<Error>)> done;
  // A guess at its work, in any unit that all requests share.
  size_t weight = 1;
  Terms terms{};
};

void Finish(Request request, std::optional<Error> error);

}  // namespace xiyi::scheduling
