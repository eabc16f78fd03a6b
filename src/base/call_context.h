#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>

#include "xiyi/error.h"

namespace xiyi {

using Clock = std::chrono::steady_clock;

// What goes with a call through every layer: how long it is wanted, how urgently, and by whom.
struct CallContext {
  // kCancelled or kDeadlineExceeded, once the call is no longer wanted.
  std::optional<Error> Ended(Clock::time_point now = Clock::now()) const {
    if (cancelled && *cancelled) return Error(ErrorCode::kCancelled, "the request was cancelled");
    if (!deadline || now < *deadline) return std::nullopt;
    return Error(ErrorCode::kDeadlineExceeded, "the request's deadline has passed");
  }
  // Throws that error.
  void Check() const {
    if (const std::optional<Error> error = Ended()) throw Error(*error);
  }

  std::optional<Clock::time_point> deadline{};
  std::shared_ptr<const std::atomic<bool>> cancelled{};
  int64_t priority = 0;  // Lower goes first.
  // Tells a server's clients apart, so that each gets its share of a full queue.
  uint64_t client = 0;
};

}  // namespace xiyi
