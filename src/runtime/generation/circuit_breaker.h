#pragma once

#include <string>

#include "base/call_context.h"
#include "models/hub/http.h"

namespace xiyi::generation {

// Tells when a server is down, so that not every request waits to find that out. `heard` is when
// the server last sent part of any answer.
class CircuitBreaker {
 public:
  // Of a request that has ended without an answer.
  void Record(const hub::HttpFailure& failure, std::string cause, Clock::time_point began,
              Clock::time_point heard, Clock::time_point now = Clock::now());

  // While it is, requests are to fail at once, but for one at a time from next_trial() on.
  bool IsOpen(Clock::time_point heard) const { return open_ && heard < failed_at_; }
  Clock::time_point next_trial() const { return failed_at_ + pause_; }
  const std::string& cause() const { return cause_; }

 private:
  int failures_ = 0;  // Since the server was last heard.
  bool open_ = false;
  Clock::time_point failed_at_;
  Clock::duration pause_{};
  std::string cause_;
};

}  // namespace xiyi::generation
