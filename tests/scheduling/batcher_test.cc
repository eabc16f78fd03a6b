#include "runtime/scheduling/batcher.h"

#include <future>
#include <latch>

#include "scheduling/letters.h"
#include "support/errors.h"

namespace xiyi::scheduling {
namespace {

using ::testing::ElementsAre;
using Ending = std::future<std::optional<Error>>;

// Writes each step's name to the log, after a bar if it leads a batch. '!' throws when it is
// delivered, and '?' fails any batch that it is in.
class Scribe final : public Runner {
 public:
  explicit Scribe(std::string& log) : log_(log) {}

  void Run(std::span<Step* const> batch) override {
    for (const Step* step : batch) {
      if (NameOf(*step) == '?') throw Error(ErrorCode::kInvalidArgument, "poison");
    }
    log_ += '|';
  }
  void Deliver(Step& step, size_t /*index*/) override {
    log_ += NameOf(step);
    if (NameOf(step) == '!') throw Error(ErrorCode::kLimitExceeded, "too much");
  }

 private:
  std::string& log_;
};

class BatcherTest : public ::testing::Test {
 protected:
  void Start(const Policy& policy, const std::vector<std::vector<Core>>& cores = {{Core()}}) {
    std::vector<std::vector<Worker>> groups;
    for (const std::vector<Core>& of_group : cores) {
      auto& group = groups.emplace_back();
      for (const Core& core : of_group) group.push_back({std::make_unique<Scribe>(log_), core});
    }
    batcher_.emplace(policy, std::move(groups));
  }
  void Start(size_t budget) { Start({.max_cost = budget}); }

  Ending Submit(Request request) {
    const auto promise = std::make_shared<std::promise<std::optional<Error>>>();
    request.done = [promise](std::optional<Error> error) { promise->set_value(std::move(error)); };
    Ending ending = promise->get_future();
    batcher_->Submit(std::move(request));
    return ending;
  }
  Ending Submit(Job job) { return Submit(Request{std::move(job)}); }

  // Keeps the worker in a callback until Release, so that what is submitted meanwhile queues up.
  void Hold() {
    batcher_->Submit({Steps('-', 0), {}, [this](const auto&) {
                        held_.count_down();
                        released_.wait();
                      }});
    held_.wait();
  }
  void Release() { released_.count_down(); }

  // The batches in which these jobs run when they arrive together.
  template <typename... Jobs>
  std::string Schedule(Jobs... jobs) {
    Hold();
    std::array endings = {Submit(std::move(jobs))...};
    Release();
    for (Ending& ending : endings) errors_.push_back(ending.get().has_value());
    return log_;
  }

  std::latch held_{1};
  std::latch released_{1};
  std::string log_;
  std::vector<bool> errors_;
  std::optional<Batcher> batcher_;
};

TEST_F(BatcherTest, FillsBatchesToTheBudgetAndTakesTurns) {
  Start(35);
  EXPECT_EQ(Schedule(Steps('a', 6), Steps('b', 1), Steps('c', 2)), "|abc|aca|aaa");
}

TEST_F(BatcherTest, AStepOverTheBudgetRunsAlone) {
  Start(5);
  EXPECT_EQ(Schedule(Steps('a', 2), Steps('b', 1)), "|a|b|a");
}

TEST_F(BatcherTest, KindsTakeTurns) {
  Start(20);
  EXPECT_EQ(Schedule(Steps('a', 4), Steps('B', 3)), "|aa|BB|aa|B");
}

TEST_F(BatcherTest, AJobsNextStepJoinsALaterBatch) {
  Start(100);
  EXPECT_EQ(Schedule(Steps('a', 3, true), Steps('b', 2, true)), "|ab|ab|a");
}

TEST_F(BatcherTest, AFailureHarmsNoNeighbour) {
  Start(30);
  EXPECT_EQ(Schedule(Steps('a', 2), Steps('!', 5), Steps('b', 1)), "|a!b|a");
  EXPECT_THAT(errors_, ElementsAre(false, true, false));
}

TEST_F(BatcherTest, ARequestGoesToTheWorkerWithTheLeastToDo) {
  Start({}, {{Core()}, {Core()}});
  std::latch busy(1);
  const auto block = [&]() -> Job {
    busy.wait();
    co_return;
  };
  Ending blocked = Submit({block(), {}, {}, 10});
  for (const char name : {'a', 'b', 'c'}) EXPECT_FALSE(Submit(Steps(name, 1)).get());
  busy.count_down();
  EXPECT_FALSE(blocked.get());
  EXPECT_EQ(batcher_->workers(), 2);
  EXPECT_EQ(log_, "|a|b|c");
}

TEST_F(BatcherTest, AGroupFillsOneBatch) {
  constexpr size_t kMinutes = 600'000'000;
  Start({.batching = {4, {}, kMinutes}}, {{Core(), Core()}});
  std::vector<Ending> endings;
  for (const char name : {'a', 'b', 'c', 'd'}) endings.push_back(Submit(Steps(name, 1)));
  for (Ending& ending : endings) EXPECT_FALSE(ending.get());
  Ending lonely = Submit(Steps('e', 1));
  batcher_->Drain();
  EXPECT_FALSE(lonely.get());
  EXPECT_EQ(log_, "|abcd|e");
}

TEST_F(BatcherTest, ABatchThatFailsIsHalvedUntilTheCauseIsFound) {
  Start(100);
  EXPECT_EQ(Schedule(Steps('a', 1), Steps('b', 1), Steps('?', 1), Steps('c', 1)), "|ab|c");
  EXPECT_THAT(errors_, ElementsAre(false, false, true, false));
}

TEST_F(BatcherTest, AWorkerStaysOnItsCore) {
  const Core core = ReadTopology().cores.back();
  Start({}, {{core}});
  std::promise<Topology> seen;
  batcher_->Submit({Steps('a', 1), {}, [&](const auto&) { seen.set_value(ReadTopology()); }});
  EXPECT_THAT(seen.get_future().get().cores, ElementsAre(::testing::Field(&Core::cpus, core.cpus)));
}

TEST_F(BatcherTest, EndsRequestsThatAreLateCancelledOrOrphaned) {
  constexpr int kEndless = std::numeric_limits<int>::max();
  Start(30);
  const auto now = std::chrono::steady_clock::now();
  EXPECT_EQ(Submit({Steps('a', 1), {now}}).get()->code(), ErrorCode::kDeadlineExceeded);
  EXPECT_EQ(log_, "");

  const auto cancelled = std::make_shared<std::atomic<bool>>();
  Ending abandoned = Submit({Steps('b', kEndless), {{}, cancelled}});
  Ending orphan = Submit(Steps('c', kEndless));
  EXPECT_EQ(Submit({Steps('d', kEndless), {now + std::chrono::milliseconds(30)}}).get()->code(),
            ErrorCode::kDeadlineExceeded);
  *cancelled = true;
  EXPECT_EQ(abandoned.get()->code(), ErrorCode::kCancelled);
  batcher_->Close();
  EXPECT_EQ(Submit(Steps('e', 1)).get()->code(), ErrorCode::kCancelled);
  EXPECT_EQ(orphan.get()->code(), ErrorCode::kCancelled);
}

}  // namespace
}  // namespace xiyi::scheduling
