#include "runtime/scheduling/queue.h"

#include "scheduling/letters.h"
#include "support/errors.h"
#include "support/random.h"

namespace xiyi::scheduling {
namespace {

using std::chrono::microseconds;

constexpr size_t kDelay = 100'000;

class QueueTest : public ::testing::Test {
 protected:
  void Start(const Batching& batching) { queue_.emplace(Policy{.batching = batching}); }

  void Add(Job job, QueueOptions options = {}, int64_t priority = 0) {
    std::list<Active> one;
    one.push_back({{std::move(job), {.priority = priority}, {}, 1, std::move(options)}, now_});
    queue_->Add(one);
  }
  // A request of one row for each letter.
  void Add(std::string_view names) {
    for (const char name : names) Add(Steps(name, 1));
  }

  // The batches that run after so many more microseconds, and then a dot for each that has failed.
  std::string After(size_t time) {
    now_ += microseconds(time);
    std::string log;
    size_t failed = 0;
    for (bool ran = true; ran;) {
      Batch batch;
      queue_->Form(now_, false, batch);
      ran = !batch.steps.empty();
      if (ran) log += '|';
      for (const auto& step : batch.steps) log += NameOf(*step);
      failed += batch.ended.size();
      batch.members.remove_if([](Active& member) { return member.Peek(0) == nullptr; });
      queue_->Add(batch.members);
    }
    return log + std::string(failed, '.');
  }

  Clock::time_point now_ = Clock::now();
  std::optional<Queue> queue_;
};

Job Gated(const bool& open) {
  while (!open) co_yield NotYet();
  Letter step('g', 1);
  co_yield step;
  co_yield AwaitSteps();
}

TEST_F(QueueTest, AJobThatIsHeldLetsOthersByAndKeepsItsPlace) {
  Start({});
  bool open = false;
  Add(Gated(open));
  Add("ab");
  EXPECT_EQ(After(0), "|ab");
  Add("c");
  open = true;
  EXPECT_EQ(After(0), "|gc");
}

TEST_F(QueueTest, PreferredSizesRunAtOnceAndTheRestWaitsOutTheDelay) {
  Start({16, {4, 8}, kDelay});
  Add("abc");
  EXPECT_EQ(After(kDelay - 1), "");
  EXPECT_EQ(After(1), "|abc");
  Add("abcde");
  EXPECT_EQ(After(0), "|abcd");
  EXPECT_EQ(After(kDelay), "|e");
  Add("abcdefghijkl");
  EXPECT_EQ(After(0), "|abcdefgh|ijkl");
  Add("abcdefghijkl");
  EXPECT_EQ(After(kDelay), "|abcdefghijkl");
}

TEST_F(QueueTest, SizesCountRows) {
  Start({8, {}, kDelay});
  for (const char name : {'a', 'b', 'c'}) Add(Steps(name, 1, false, 3));
  EXPECT_EQ(After(0), "|ab");
  Add(Steps('d', 1, false, 5));
  EXPECT_EQ(After(0), "|cd");
}

TEST_F(QueueTest, AKindThatWaitsHoldsUpNoOther) {
  Start({3, {}, kDelay});
  Add("aBCbD");
  EXPECT_EQ(After(0), "|BCD");
  EXPECT_EQ(After(kDelay), "|ab");
}

TEST_F(QueueTest, ABetterPriorityGoesFirstWithAllItsSteps) {
  Start({2});
  Add(Steps('a', 1), {}, 2);
  Add(Steps('b', 3), {}, 1);
  Add(Steps('c', 1), {}, 2);
  EXPECT_EQ(After(0), "|bb|ba|c");
}

TEST_F(QueueTest, ABetterPriorityStarvesNobody) {
  Start({1});
  Add(Steps('a', 8), {}, -1);
  Add(Steps('b', 1));
  Add(Steps('z', 1), {}, 100);
  EXPECT_EQ(After(1), "|a|a|a|b|a|a|a|a|a|z");
  Add(Steps('a', 5));
  Add(Steps('z', 1), {}, 100);
  now_ += std::chrono::seconds(2);
  EXPECT_THAT(After(1), ::testing::EndsWith("|a"));
}

TEST(PriorityQueue, GivesEveryFourthTurnToTheOldest) {
  PriorityQueue<char> queue;
  Clock::time_point now = Clock::now();
  queue.Push(100, 'z', now);
  queue.Push(0, 'b', now);
  std::string order;
  for (int turn = 0; turn < 12; ++turn) {
    queue.Push(-1, 'a', now += std::chrono::milliseconds(100));
    if (turn == 10) now += std::chrono::seconds(1);
    order += queue.Take(queue.Next(now));
  }
  EXPECT_EQ(order, "aaabaaaaaaaz");
}

TEST_F(QueueTest, ALateRequestIsRefusedOrYields) {
  Start({1});
  const Clock::time_point soon = now_ + microseconds(10);
  Add(Steps('a', 1), {.start_by = soon});
  Add(Steps('b', 1), {.start_by = soon, .yields_when_late = true});
  Add(Steps('c', 1));
  Add(Steps('d', 1), {}, 1);
  EXPECT_EQ(After(10), "|c|b|d.");
}

TEST_F(QueueTest, ATimeoutCoversOnlyTheWaitForTheFirstStep) {
  Start({2, {}, kDelay});
  Add(Steps('a', 3), {.start_by = now_ + microseconds(10)});
  EXPECT_EQ(After(0), "|aa");
  EXPECT_EQ(After(kDelay), "|a");
}

TEST_F(QueueTest, EveryStepRunsOnceWithinTheLimitAndTheDelay) {
  testing::Random random(7);
  for (int round = 0; round < 300; ++round) {
    const size_t most = 1 + random.Below(8);
    Start({most, {1 + random.Below(most)}, random.Below(2) * kDelay});
    std::string added;
    std::string log;
    for (size_t count = random.Below(20); count > 0; --count) {
      const char name = "abcABC"[random.Below(6)];
      const size_t steps = 1 + random.Below(4);
      Add(Steps(name, static_cast<int>(steps), random.Below(2) == 0), {},
          static_cast<int64_t>(random.Below(3)));
      added.append(steps, name);
      if (random.Below(3) == 0) log += After(random.Below(kDelay));
    }
    log += After(kDelay);
    EXPECT_TRUE(queue_->empty());
    EXPECT_THAT(
        log, ::testing::MatchesRegex(Formatted(R"((\|([a-c]{{1,{0}}}|[A-C]{{1,{0}}}))*)", most)));
    std::erase(log, '|');
    EXPECT_TRUE(std::ranges::is_permutation(log, added)) << log << " for " << added;
  }
}

TEST(Policy, RefusesAPreferredSizeThatCannotBe) {
  EXPECT_THAT([] { Check({.batching = {4, {8}}}); },
              testing::FailsWith(ErrorCode::kInvalidArgument, "preferred batch size"));
}

}  // namespace
}  // namespace xiyi::scheduling
