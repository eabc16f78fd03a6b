#include "service/admission.h"

#include <gmock/gmock.h>

#include <deque>
#include <future>
#include <latch>

#include "service/executor.h"
#include "support/random.h"

namespace xiyi::service {
namespace {

using Ending = std::shared_ptr<std::optional<std::optional<Error>>>;

// Items run until the test finishes them.
class AdmissionTest : public ::testing::Test {
 protected:
  ~AdmissionTest() override {
    admission->Close();
    while (!running.empty()) FinishOldest();
  }

  void Open(size_t places, size_t bytes = 0) {
    admission.emplace(Admission::Load{places, bytes}, "full");
  }

  Ending Run(char name, Admission::Call call = {}) {
    const auto ending = std::make_shared<Ending::element_type>();
    call.start = [this, name](size_t /*item*/, const Admission::Finish& finish) {
      started += name;
      running.push_back(finish);
    };
    call.done = [ending](std::optional<Error> error) { ending->emplace(std::move(error)); };
    admission->Run(std::move(call));
    return ending;
  }

  void FinishOldest(std::optional<Error> error = {}) {
    const Admission::Finish finish = std::move(running.front());
    running.pop_front();
    finish(std::move(error));
  }

  static bool EndedWith(const Ending& ending, ErrorCode code) {
    return ending->has_value() && ending->value() && ending->value()->code() == code;
  }

  std::string started;
  std::deque<Admission::Finish> running;
  std::optional<Admission> admission;
};

TEST_F(AdmissionTest, AFullQueueRefusesOrWaitsInOrder) {
  Open(2);
  Run('a');
  Run('b');
  EXPECT_TRUE(EndedWith(Run('x'), ErrorCode::kOverloaded));
  Run('c', {.when_full = WhenFull::kWait});
  Run('d', {.when_full = WhenFull::kWait});
  EXPECT_EQ(started, "ab");
  while (!running.empty()) FinishOldest();
  EXPECT_EQ(started, "abcd");
  EXPECT_EQ(admission->places_used(), 0);
}

TEST_F(AdmissionTest, BatchesCannotFillTheQueueAndShareItEqually) {
  Open(512);
  for (int call = 0; call < 64; ++call)
    Run(static_cast<char>('0' + call), {.items = 1000, .width = 16});
  EXPECT_LE(admission->places_used(), 256 + 64);
  for (int item = 0; item < 2000; ++item) FinishOldest();
  started.clear();
  for (int item = 0; item < 2560; ++item) FinishOldest();
  for (int call = 0; call < 64; ++call) {
    EXPECT_NEAR(static_cast<double>(std::ranges::count(started, '0' + call)), 40, 8) << call;
  }
  EXPECT_FALSE(Run('!')->has_value());
  EXPECT_EQ(started.back(), '!');
}

TEST_F(AdmissionTest, AClientThatFillsTheQueueKeepsNoOtherOut) {
  Open(8);
  for (int call = 0; call < 20; ++call) Run('a', {{.client = 1}});
  for (int call = 0; call < 20; ++call) Run('b', {{.client = 2}});
  EXPECT_EQ(started, "aaaaaaaabbbb");
  for (uint64_t client = 3; client < 100; ++client) Run('c', {{.client = client}});
  EXPECT_EQ(admission->places_used(), 16);
}

TEST_F(AdmissionTest, BytesBoundOnlyTheCallsThatHoldSome) {
  Open(8, 100);
  Run('a', {.bytes = 1000});
  EXPECT_TRUE(EndedWith(Run('x', {.bytes = 1}), ErrorCode::kOverloaded));
  Run('b');
  FinishOldest();
  Run('c', {.bytes = 60});
  EXPECT_EQ(started, "abc");
}

TEST_F(AdmissionTest, AnErrorEndsACallOnceItsRunningItemsHave) {
  Open(100);
  const Ending ending = Run('a', {.items = 10, .width = 2});
  FinishOldest(Error(ErrorCode::kCancelled, "gone"));
  EXPECT_FALSE(ending->has_value());
  FinishOldest();
  EXPECT_TRUE(EndedWith(ending, ErrorCode::kCancelled));
  EXPECT_EQ(started, "aa");
}

TEST_F(AdmissionTest, AWaitEndsWithItsDeadlineItsCancellationOrTheModel) {
  Open(1);
  Run('a');
  std::promise<ErrorCode> late;
  admission->Run(
      {.context = {Clock::now() + std::chrono::milliseconds(20)},
       .when_full = WhenFull::kWait,
       .done = [&](std::optional<Error> error) { late.set_value(error.value().code()); }});
  EXPECT_EQ(late.get_future().get(), ErrorCode::kDeadlineExceeded);

  const Ending cancelled =
      Run('x', {{.cancelled = std::make_shared<std::atomic<bool>>(true)}, WhenFull::kWait});
  Run('b', {.when_full = WhenFull::kWait});
  const Ending orphan = Run('y', {.when_full = WhenFull::kWait});
  FinishOldest();
  admission->Close();
  EXPECT_TRUE(EndedWith(cancelled, ErrorCode::kCancelled));
  EXPECT_TRUE(EndedWith(orphan, ErrorCode::kCancelled));
  EXPECT_EQ(started, "ab");
}

TEST_F(AdmissionTest, ItemsAndCallsThatEndAtOnceDoNotRecurse) {
  Open(1);
  Run('a');
  size_t items = 0;
  const auto at_once = [&](size_t /*item*/, const Admission::Finish& finish) {
    ++items;
    finish({});
  };
  for (size_t call = 0; call < 100'000; ++call) {
    admission->Run(
        {{}, WhenFull::kWait, call == 0 ? size_t{100'001} : 1, 4, 0, at_once, [](const auto&) {}});
  }
  FinishOldest();
  EXPECT_EQ(items, 200'000);
}

TEST(Admission, TheThreadThatFinishesACallEndsItEvenBeforeItsStartReturns) {
  Admission admission({1, 0}, "full");
  std::thread::id ended_on;
  admission.Run(
      {.start = [](size_t /*item*/,
                   const Admission::Finish& finish) { std::jthread(finish, std::nullopt).join(); },
       .done = [&](const auto&) { ended_on = std::this_thread::get_id(); }});
  EXPECT_THAT(ended_on,
              ::testing::Not(::testing::AnyOf(std::thread::id(), std::this_thread::get_id())));
}

TEST(Admission, RunsEveryItemOnceFromManyThreads) {
  constexpr size_t kThreads = 4;
  constexpr size_t kCalls = 300;
  Executor executor(3);
  Admission admission({6, 0}, "full");
  std::latch ended(kThreads * kCalls);
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (size_t seed = 0; seed < kThreads; ++seed) {
    threads.emplace_back([&, seed] {
      testing::Random random(seed);
      for (size_t call = 0; call < kCalls; ++call) {
        const auto runs = std::make_shared<std::vector<int>>(1 + random.Below(20));
        const auto start = [&, runs](size_t item, const Admission::Finish& finish) {
          EXPECT_LE(admission.places_used(), 6);
          executor.Post(0, [=] {
            ++(*runs)[item];
            finish({});
          });
        };
        admission.Run(
            {{}, WhenFull::kWait, runs->size(), 4, 0, start, [&, runs](const auto& error) {
               EXPECT_FALSE(error);
               EXPECT_THAT(*runs, ::testing::Each(1));
               ended.count_down();
             }});
      }
    });
  }
  ended.wait();
  EXPECT_EQ(admission.places_used(), 0);
}

}  // namespace
}  // namespace xiyi::service
