#include "service/repository/repository.h"

#include <future>

#include "onnx/graph.h"
#include "support/errors.h"
#include "support/temporary_folder.h"
#include "support/tiny_decoder.h"

namespace xiyi::kserve {
namespace {

using testing::FailsWith;
using testing::TinyDecoder;
using testing::WriteBytes;

// A batch waits ten minutes for its eight rows.
std::string Waiting(const std::string& more) {
  return "max_batch_size: 8 dynamic_batching { max_queue_delay_microseconds: 600000000 " + more +
         "}";
}

class RepositoryTest : public ::testing::Test {
 protected:
  RepositoryTest() {
    options.folder = folder / "models";
    options.defaults.cache_dir = folder / "cache";
  }

  void AddOnnx(const std::string& config) const {
    WriteBytes(folder / "models/m/config.pbtxt", config);
    WriteBytes(folder / "models/m/1/model.onnx", testing::Graph()
                                                     .Input({"x", DataType::kFp32, {-1, 1}})
                                                     .Node("Add", {"x", "x"}, "y")
                                                     .Output({"y", DataType::kFp32, {-1, 1}})
                                                     .File());
  }

  void AddCheckpoint(const std::string& config) {
    fs::create_directories(folder / "models/m");
    options.defaults.checkpoints = TinyDecoder().Write(folder / "tiny");
    fs::create_directory_symlink(options.defaults.checkpoints.model, folder / "models/m/1");
    WriteBytes(folder / "models/m/config.pbtxt", config);
  }

  Repository& Open() {
    return repository.emplace(options, std::vector<Repository::Model>(),
                              [this](std::string_view line) { log.emplace_back(line); });
  }

  std::future<OnnxOutcome> Send(InferRequest request) {
    const auto promise = std::make_shared<std::promise<OnnxOutcome>>();
    repository->Find("m", "")->Infer(std::move(request), [promise](OnnxOutcome outcome) {
      promise->set_value(std::move(outcome));
    });
    return promise->get_future();
  }

  std::future<OnnxOutcome> SendRows(int64_t rows, uint64_t client = 0, int64_t priority = 0) {
    InferRequest request;
    request.inputs = {Tensor::Own("x", std::vector<float>(rows, 1), {rows, 1})};
    request.parameters.Set("priority", priority);
    request.context.client = client;
    return Send(std::move(request));
  }

  std::future<OnnxOutcome> SendIds(std::vector<int64_t> ids, int64_t rows) {
    InferRequest request;
    const std::vector<int64_t> shape = {rows, std::ssize(ids) / rows};
    request.inputs = {Tensor::Own("input_ids", std::move(ids), shape)};
    request.parameters.Set("max_tokens", int64_t{3});
    return Send(std::move(request));
  }

  std::shared_ptr<Statistics> Counts() const { return repository->Find("m", "")->statistics(); }

  testing::TemporaryFolder folder;
  RepositoryOptions options;
  std::vector<std::string> log;
  std::optional<Repository> repository;
};

TEST_F(RepositoryTest, AFullQueueStillGivesAnotherClientItsShare) {
  AddOnnx(Waiting("default_queue_policy { max_queue_size: 2 }"));
  Open();
  SendRows(1);
  SendRows(1);
  EXPECT_THAT([&] { SendRows(1); }, FailsWith(ErrorCode::kOverloaded, "2 (max_queue_size)"));
  EXPECT_EQ(Counts()->pending, 2);
  EXPECT_EQ(SendRows(6, 1).get().outputs.at(0).Values<float>()[5], 2);
  EXPECT_EQ(Counts()->pending, 0);
  EXPECT_EQ(Counts()->Read().failures[Statistics::kRejected], 1);
  EXPECT_FALSE(SendRows(16).get().error);
  EXPECT_EQ(Counts()->pending, 0);
}

TEST_F(RepositoryTest, EachLevelHasItsOwnSizeOrElseSharesTheDefault) {
  AddOnnx(Waiting(R"(priority_levels: 1000000 default_priority_level: 1
      default_queue_policy { max_queue_size: 1 }
      priority_queue_policy [{ key: 3 value {} }, { key: 4 value {} }])"));
  options.defaults.max_queue = 1;
  Open();
  for (const int64_t level : {1, 2, 3, 1000}) SendRows(1, 0, level);
  for (const int64_t level : {1, 2, 1001}) {
    EXPECT_THAT([&] { SendRows(1, 0, level); },
                FailsWith(ErrorCode::kOverloaded, "max_queue_size"));
  }
  EXPECT_THAT([&] { SendRows(1, 0, 4); }, FailsWith(ErrorCode::kOverloaded, "--max-queue"));
}

TEST_F(RepositoryTest, UnloadingWaitsForTheLastUserAndFinishesRequests) {
  AddOnnx(Waiting(""));
  options.mode = ControlMode::kExplicit;
  Open().Load("m", std::nullopt);
  std::future<OnnxOutcome> waiting = SendRows(1);
  Repository::Model held = repository->Find("m", "1");
  std::future<void> unloading = std::async(std::launch::async, [&] { repository->Unload("m"); });
  EXPECT_EQ(unloading.wait_for(std::chrono::milliseconds(20)), std::future_status::timeout);
  held.reset();
  unloading.get();
  EXPECT_FALSE(waiting.get().error);
  EXPECT_THAT([&] { repository->Find("m", "1"); }, FailsWith(ErrorCode::kUnavailable, "not ready"));
  EXPECT_THAT([&] { repository->Find("n", ""); }, FailsWith(ErrorCode::kNotFound, "not found"));
}

TEST_F(RepositoryTest, PollingRetriesAFailedLoadAtGrowingIntervals) {
  AddCheckpoint("");
  // The cause passes without any change to the model's folder.
  WriteBytes(folder / "blocked", "");
  options.defaults.checkpoints.cache_dir = folder / "blocked/cache";
  options.mode = ControlMode::kPoll;
  options.exit_on_error = false;
  Open();
  for (int i = 0; i < 6; ++i) repository->Poll();
  EXPECT_EQ(log.size(), 3);
  EXPECT_FALSE(repository->Ready());
  fs::remove(folder / "blocked");
  for (int i = 0; i < 10; ++i) repository->Poll();
  EXPECT_EQ(log.size(), 4);
  EXPECT_TRUE(repository->Ready());
}

TEST_F(RepositoryTest, ACheckpointRunsAllRowsAtOnceAndCountsOneRequest) {
  AddCheckpoint("dynamic_batching { default_queue_policy { max_queue_size: 1 } }");
  Open();
  const OnnxOutcome one = SendIds({TinyDecoder::kStart, 65}, 1).get();
  const OnnxOutcome two = SendIds({TinyDecoder::kStart, 66, TinyDecoder::kStart, 65}, 2).get();
  const int64_t length = two.outputs.at(0).shape.back();
  EXPECT_EQ(two.outputs[0].Values<int64_t>()[length], one.outputs.at(0).Values<int64_t>()[0]);
  const OnnxOutcome bad = SendIds({65, 66, 65, 9999}, 2).get();
  EXPECT_THAT(bad.error.value().what(), ::testing::StartsWith("row 1: "));
  const Statistics::Totals totals = Counts()->Read();
  EXPECT_EQ(std::tuple(totals.successes, totals.rows, totals.executions), std::tuple(2, 3, 2));
  EXPECT_EQ(Counts()->pending, 0);

  std::future<OnnxOutcome> last = SendIds({65, 66, 67, 68}, 4);
  repository.reset();
  EXPECT_EQ(last.get().outputs.at(0).shape[0], 4);
}

TEST_F(RepositoryTest, ACheckpointsSettingsAreChecked) {
  AddCheckpoint("max_batch_size: 1000000");
  EXPECT_THAT([&] { Open(); }, FailsWith(ErrorCode::kModel, "must be from"));
}

}  // namespace
}  // namespace xiyi::kserve
