#include "runtime/generation/circuit_breaker.h"

#include <algorithm>

namespace xiyi::generation {

void CircuitBreaker::Record(const hub::HttpFailure& failure, std::string cause,
                            Clock::time_point began, Clock::time_point heard,
                            Clock::time_point now) {
  // One text may make a sound server fail, and must not cost the others their answers.
  constexpr int kFailuresOfAnOutage = 3;
  constexpr Clock::duration kFirstPause = std::chrono::seconds(1);
  constexpr Clock::duration kLongestBackoff = std::chrono::seconds(30);
  using Kind = hub::HttpFailure::Kind;

  const bool about_the_request =
      failure.status == 400 || failure.status == 413 || failure.status == 422;
  if (about_the_request || heard > began) return;
  if (heard > failed_at_) *this = {};
  const bool silent = failure.kind == Kind::kUnreachable || failure.kind == Kind::kStalled;
  // Requests that ran together tell of one outage, and lengthen the pause once.
  const Clock::duration backoff = open_ && began > failed_at_ ? 2 * pause_ : kFirstPause;
  open_ = open_ || silent || ++failures_ >= kFailuresOfAnOutage;
  // Trials that are slow to fail then take at most a third of the time.
  pause_ = std::max(std::min(backoff, kLongestBackoff), 2 * (now - began));
  failed_at_ = now;
  cause_ = std::move(cause);
}

}  // namespace xiyi::generation
