#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>

#include "scheduling/job.h"
#include "xiyi/error.h"

namespace xiyi::scheduling {

struct Request {
  Job job;
  std::optional<std::chrono::steady_clock::time_point> deadline;
  std::shared_ptr<const std::atomic<bool>> cancelled;
  // Called once, after the job is destroyed. What it throws is ignored.
  std::function<void(std::optional<Error>)> done;
  // A guess at its work, in any unit that all requests share.
  size_t weight = 1;
};

void Finish(Request request, std::optional<Error> error);

// What was caught, as an Error. Call it in a catch block.
Error CurrentError();

}  // namespace xiyi::scheduling
