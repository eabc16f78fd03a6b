#include "runtime/generation/circuit_breaker.h"

#include <gtest/gtest.h>

namespace xiyi::generation {
namespace {

using Kind = hub::HttpFailure::Kind;

Clock::time_point Second(int count) { return Clock::time_point(std::chrono::seconds(count)); }

TEST(CircuitBreaker, OpensAtOnceForASilentServerAndBacksOffUntilItIsHeard) {
  CircuitBreaker breaker;
  const hub::HttpFailure refused{"refused", Kind::kUnreachable};
  breaker.Record(refused, "down", Second(10), Second(1), Second(12));
  EXPECT_TRUE(breaker.IsOpen(Second(1)));
  int now = 16;
  for (const int pause : {8, 16, 30, 30}) {
    EXPECT_EQ(breaker.next_trial(), Second(now));
    breaker.Record(refused, "down", Second(now), Second(1), Second(now));
    now += pause;
  }
  EXPECT_FALSE(breaker.IsOpen(Second(now)));
}

TEST(CircuitBreaker, StaysClosedForRequestsThatFailAlone) {
  CircuitBreaker breaker;
  const hub::HttpFailure broken{"HTTP 500", Kind::kTransient, 500};
  for (int i = 10; i < 100; i += 10) {
    breaker.Record(broken, "", Second(i + 1), Second(i), Second(i + 2));
    breaker.Record(broken, "", Second(i - 1), Second(i), Second(i + 3));
    breaker.Record({"HTTP 400", Kind::kPermanent, 400}, "", Second(i + 4), Second(i),
                   Second(i + 5));
    breaker.Record(broken, "", Second(i + 6), Second(i), Second(i + 7));
    EXPECT_FALSE(breaker.IsOpen(Second(i)));
  }
  breaker.Record(broken, "", Second(98), Second(90), Second(99));
  EXPECT_TRUE(breaker.IsOpen(Second(90)));
}

}  // namespace
}  // namespace xiyi::generation
