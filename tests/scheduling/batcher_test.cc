#include "scheduling/batcher.h"

#include <future>
#include <latch>

#include "models/model.h"
#include "support/errors.h"
#include "support/temporary_folder.h"
#include "support/tiny_model.h"

namespace xiyi::scheduling {
namespace {

using ::testing::ElementsAre;
using Ending = std::future<std::optional<Error>>;

class BatcherTest : public ::testing::Test {
 protected:
  void Start(size_t batch_tokens, size_t capacity = 100, const std::vector<Place>& places = {{2}}) {
    kernels::Device device(kernels::ChooseIsa(), 1);
    model_ = models::LoadModel(testing::TinyModel::Adapted().Write(folder_.path()), device);
    batcher_.emplace(kernels::ChooseIsa(), places, batch_tokens, capacity);
  }

  // Passes of ten tokens. Each writes `name` to the log, after a bar if it leads a batch. Capitals
  // use another encoder, and '!' throws when it is decoded.
  Job Passes(char name, int count, bool await_each = false) {
    const auto& adapted = std::get<models::AdaptedModel>(model_->weights);
    for (int i = 0; i < count; ++i) {
      Pass pass;
      pass.encoder = std::isupper(name) != 0 ? &adapted.extractor : &adapted.classifier;
      const nn::TokenRange all = pass.sequence.Append(std::vector(10, 7), 0);
      pass.sequence.segments.push_back({all, {all}});
      pass.sequence.Read({0, 1});
      pass.decode = [this, name](const nn::Sequence&, nn::Output output) {
        if (output.first != next_row_) log_ += '|';
        next_row_ = output.From(1).first;
        log_ += name;
        if (name == '!') throw Error(ErrorCode::kLimitExceeded, "too much");
      };
      co_yield pass;
      if (await_each) co_yield AwaitPasses();
    }
    co_yield AwaitPasses();
  }

  Ending Submit(Request request, WhenFull when_full = WhenFull::kRefuse) {
    const auto promise = std::make_shared<std::promise<std::optional<Error>>>();
    request.done = [promise](std::optional<Error> error) { promise->set_value(std::move(error)); };
    Ending ending = promise->get_future();
    batcher_->Submit(std::move(request), when_full);
    return ending;
  }
  Ending Submit(Job job) { return Submit({std::move(job), {}, {}, {}}); }

  // Keeps the worker in a callback until Release, so that what is submitted meanwhile queues up.
  void Hold() {
    batcher_->Submit({Passes('-', 0),
                      {},
                      {},
                      [this](const auto&) {
                        held_.count_down();
                        released_.wait();
                      }},
                     WhenFull::kRefuse);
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

  testing::TemporaryFolder folder_;
  std::optional<models::Model> model_;
  std::latch held_{1};
  std::latch released_{1};
  std::string log_;
  const float* next_row_ = nullptr;
  std::vector<bool> errors_;
  std::optional<Batcher> batcher_;
};

TEST_F(BatcherTest, FillsBatchesToTheBudgetAndTakesTurns) {
  Start(35);
  EXPECT_EQ(Schedule(Passes('a', 6), Passes('b', 1), Passes('c', 2)), "|abc|aca|aaa");
}

TEST_F(BatcherTest, APassOverTheBudgetRunsAlone) {
  Start(5);
  EXPECT_EQ(Schedule(Passes('a', 2), Passes('b', 1)), "|a|b|a");
}

TEST_F(BatcherTest, EncodersTakeTurns) {
  Start(20);
  EXPECT_EQ(Schedule(Passes('a', 4), Passes('B', 3)), "|aa|BB|aa|B");
}

TEST_F(BatcherTest, AJobsNextStepJoinsALaterBatch) {
  Start(100);
  EXPECT_EQ(Schedule(Passes('a', 3, true), Passes('b', 2, true)), "|ab|ab|a");
}

TEST_F(BatcherTest, AFailureHarmsNoNeighbour) {
  Start(30);
  EXPECT_EQ(Schedule(Passes('a', 2), Passes('!', 5), Passes('b', 1)), "|a!b|a");
  EXPECT_THAT(errors_, ElementsAre(false, true, false));
}

TEST_F(BatcherTest, AFullQueueRefusesOrWaits) {
  Start(30, 2);
  Hold();
  Ending first = Submit(Passes('a', 1));
  Ending second = Submit(Passes('b', 1));
  EXPECT_EQ(Submit(Passes('c', 1)).get()->code(), ErrorCode::kOverloaded);
  Ending patient = std::async(std::launch::async, [&] {
    return Submit({Passes('d', 1), {}, {}, {}}, WhenFull::kWait).get();
  });
  Release();
  for (Ending* ending : {&first, &second, &patient}) EXPECT_FALSE(ending->get());
  std::erase(log_, '|');
  EXPECT_EQ(log_, "abd");
}

TEST_F(BatcherTest, ARequestGoesToTheWorkerWithTheLeastToDo) {
  Start(30, 100, {{1}, {1}});
  std::latch busy(1);
  const auto block = [&]() -> Job {
    busy.wait();
    co_return;
  };
  Ending blocked = Submit({block(), {}, {}, {}, 10});
  for (const char name : {'a', 'b', 'c'}) EXPECT_FALSE(Submit(Passes(name, 1)).get());
  busy.count_down();
  EXPECT_FALSE(blocked.get());

  const Statistics statistics = batcher_->GetStatistics();
  EXPECT_EQ(statistics.workers, 2);
  EXPECT_EQ(statistics.batches, 3);
  EXPECT_EQ(statistics.tokens, 30);
}

TEST_F(BatcherTest, AWorkerStaysOnItsCore) {
  const Core core = ReadTopology().cores.back();
  Start(30, 100, {{1, {core}}});
  std::promise<Topology> seen;
  batcher_->Submit({Passes('a', 1), {}, {}, [&](const auto&) { seen.set_value(ReadTopology()); }},
                   WhenFull::kRefuse);
  EXPECT_THAT(seen.get_future().get().cores, ElementsAre(::testing::Field(&Core::cpus, core.cpus)));
}

TEST_F(BatcherTest, EndsRequestsThatAreLateCancelledOrOrphaned) {
  constexpr int kEndless = std::numeric_limits<int>::max();
  Start(30);
  const auto now = std::chrono::steady_clock::now();
  EXPECT_EQ(Submit({Passes('a', 1), now, {}, {}}).get()->code(), ErrorCode::kDeadlineExceeded);
  EXPECT_EQ(log_, "");

  const auto cancelled = std::make_shared<std::atomic<bool>>();
  Ending abandoned = Submit({Passes('b', kEndless), {}, cancelled, {}});
  Ending orphan = Submit(Passes('c', kEndless));
  EXPECT_EQ(
      Submit({Passes('d', kEndless), now + std::chrono::milliseconds(30), {}, {}}).get()->code(),
      ErrorCode::kDeadlineExceeded);
  *cancelled = true;
  EXPECT_EQ(abandoned.get()->code(), ErrorCode::kCancelled);
  batcher_.reset();
  EXPECT_EQ(orphan.get()->code(), ErrorCode::kCancelled);
}

}  // namespace
}  // namespace xiyi::scheduling
