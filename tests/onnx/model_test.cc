#include "onnx/graph.h"
#include "runtime/onnx/sessions.h"
#include "support/errors.h"
#include "support/temporary_folder.h"
#include "xiyi/onnx.h"

namespace xiyi::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr ErrorCode kInvalid = ErrorCode::kInvalidArgument;
constexpr size_t kMinutes = 600'000'000;

std::vector<float> Floats(const Tensor& tensor) {
  const std::span values(tensor.Values<float>(), tensor.bytes / sizeof(float));
  return {values.begin(), values.end()};
}

class OnnxTest : public ::testing::Test {
 protected:
  OnnxTest() {
    options.cache_dir = folder / "缓存";
    WriteTable({0, 10, 20, 30});
  }

  // 得分 = table[编号] * mask, and the mask is passed on.
  void WriteTable(const std::vector<float>& table) const {
    WriteBytes(path, Graph()
                         .Input({"编号", DataType::kInt64, {-1, -1}})
                         .Input({"mask", DataType::kFp32, {-1, -1}})
                         .Weights("table", table)
                         .Node("Gather", {"table", "编号"}, "found")
                         .Node("Mul", {"found", "mask"}, "得分")
                         .Output({"得分", DataType::kFp32, {-1, -1}})
                         .Output({"mask", DataType::kFp32, {-1, -1}})
                         .File());
  }

  static std::vector<Tensor> Rows(std::vector<int64_t> ids, int64_t rows = 1) {
    const std::vector<int64_t> shape = {rows, std::ssize(ids) / rows};
    Tensor mask = Tensor::Own("mask", std::vector<float>(ids.size(), 1), shape);
    return {std::move(mask), Tensor::Own("编号", std::move(ids), shape)};
  }

  TemporaryFolder folder;
  std::string path = folder / "模型/风控.onnx";
  OnnxOptions options;
};

TEST_F(OnnxTest, RunsWithChineseNamesAndOutputsOutliveEverything) {
  std::vector<Tensor> outputs;
  {
    const OnnxModel model(path, options);
    EXPECT_EQ(model.inputs()[0].name, "编号");
    EXPECT_THAT(model.outputs()[0].shape, ElementsAre(-1, -1));
    const std::vector<int64_t> ids = {3, 1};
    std::vector<float> mask = {1, 2};
    outputs =
        model.Run({Tensor::Borrow("编号", ids, {1, 2}), Tensor::Borrow("mask", mask, {1, 2})});
    mask[0] = 7;
  }
  EXPECT_THAT(Floats(outputs[0]), ElementsAre(30, 20));
  EXPECT_THAT(Floats(outputs[1]), ElementsAre(1, 2));
  EXPECT_THAT([&] { outputs[0].Values<double>(); }, FailsWith(kInvalid, "FP32"));
}

TEST_F(OnnxTest, NamesWhatIsWrongWithARequest) {
  const OnnxModel model(path, options);
  const auto expect = [&](const std::string& cause, const auto& change) {
    std::vector<Tensor> inputs = Rows({1, 2});
    change(inputs);
    EXPECT_THAT([&] { model.Run(inputs); }, FailsWith(kInvalid, cause));
  };
  expect("'编号' is missing", [](auto& inputs) { inputs.pop_back(); });
  expect("twice", [](auto& inputs) { inputs[1] = inputs[0]; });
  expect("no input 'x'", [](auto& inputs) { inputs[0].name = "x"; });
  expect("datatype INT32", [](auto& inputs) { inputs[0].type = DataType::kInt32; });
  expect("shape [2]", [](auto& inputs) { inputs[0].shape = {2}; });
  expect("8 bytes", [](auto& inputs) { inputs[0].shape = {1, 3}; });
  expect("cannot have the shape", [](auto& inputs) { inputs[0].shape = {INT64_MAX, 4}; });
  EXPECT_THAT([&] { model.Run(Rows({1}), {"x"}); }, FailsWith(kInvalid, "no output 'x'"));
}

TEST_F(OnnxTest, NamesWhatIsWrongWithAModel) {
  const auto load = [&] { OnnxModel(path, options); };
  options.cuda_devices = {0};
  EXPECT_THAT(load, FailsWith(kInvalid, "CUDA"));
  options.cuda_devices = {};
  options.padding_mask = "nothing";
  EXPECT_THAT(load, FailsWith(kInvalid, "padding_mask"));
  WriteBytes(path, "not a model");
  EXPECT_THAT(load, FailsWith(ErrorCode::kModel, "风控.onnx"));
  path += "x";
  EXPECT_THAT(load, FailsWith(ErrorCode::kModel, "there is no"));
}

TEST_F(OnnxTest, TheCachedGraphFollowsTheModelAndSurvivesDamage) {
  const auto expect = [&](bool cached, float score) {
    const onnx::Sessions sessions(path, options);
    EXPECT_EQ(sessions.cached(), cached);
    EXPECT_THAT(Floats(sessions.Run(0, Rows({1}), sessions.OutputIndices({}))[0]),
                ElementsAre(score));
  };
  expect(false, 10);
  expect(true, 10);
  WriteTable({0, 11, 22, 33});
  expect(false, 11);
  for (const auto& entry : std::filesystem::directory_iterator(folder / "缓存/onnx")) {
    if (entry.path().extension() == ".onnx") WriteBytes(entry, ReadBytes(entry).substr(1));
  }
  expect(false, 11);
  expect(true, 11);
  options.cache_dir = path;  // Where no folder can be made.
  expect(false, 11);
}

TEST_F(OnnxTest, PadsLengthsIntoOneBatchInWhichABadRequestFailsAlone) {
  options.instances = 2;
  options.batching = {4, {}, kMinutes};
  options.padding_mask = "mask";
  OnnxModel model(path, options);
  for (const int64_t id : {3, 99}) {
    auto shortest = model.Submit({Rows({1})});
    auto doubtful = model.Submit({Rows({id, 1}), {"mask"}});
    const OnnxOutcome longest = model.Submit({Rows({1, 2, 3, 3, 2, 1}, 2), {"得分"}}).get();
    EXPECT_THAT(Floats(shortest.get().outputs.at(0)), ElementsAre(10));
    EXPECT_THAT(Floats(longest.outputs.at(0)), ElementsAre(10, 20, 30, 30, 20, 10));
    const OnnxOutcome outcome = doubtful.get();
    if (id == 3) {
      EXPECT_THAT(outcome.outputs.at(0).shape, ElementsAre(1, 2));
    } else {
      EXPECT_THAT(outcome.error.value().what(), HasSubstr("99"));
    }
  }
}

TEST_F(OnnxTest, PaddingLeavesOtherVariableDimensionsWhole) {
  WriteBytes(path, Graph()
                       .Input({"x", DataType::kFp32, {-1, -1, -1}})
                       .Input({"mask", DataType::kFp32, {-1, -1}})
                       .Node("Relu", {"x"}, "y")
                       .Output({"y", DataType::kFp32, {-1, -1, -1}})
                       .File());
  options.batching = {2, {}, kMinutes};
  options.padding_mask = "mask";
  OnnxModel model(path, options);
  const auto submit = [&](int64_t length) {
    return model.Submit({{Tensor::Own("x", std::vector<float>(5 * length, 1), {1, length, 5}),
                          Tensor::Own("mask", std::vector<float>(length, 1), {1, length})}});
  };
  auto shorter = submit(2);
  EXPECT_THAT(submit(3).get().outputs.at(0).shape, ElementsAre(1, 3, 5));
  EXPECT_THAT(shorter.get().outputs.at(0).shape, ElementsAre(1, 2, 5));
}

TEST_F(OnnxTest, RefusesASplitRequestWhoseOutputsWouldFillMemory) {
  options.batching.max_batch_size = 1;
  constexpr int64_t kRows = 2'000'000;
  const OnnxOutcome outcome =
      OnnxModel(path, options).Submit({Rows(std::vector<int64_t>(kRows), kRows)}).get();
  EXPECT_EQ(outcome.error.value().code(), ErrorCode::kLimitExceeded);
}

TEST_F(OnnxTest, WithoutAMaskOnlyEqualShapesShareABatch) {
  options.batching = {2, {}, kMinutes};
  OnnxModel model(path, options);
  auto odd = model.Submit({Rows({1, 2})});
  auto first = model.Submit({Rows({1})});
  EXPECT_THAT(Floats(model.Submit({Rows({2})}).get().outputs.at(0)), ElementsAre(20));
  EXPECT_THAT(Floats(first.get().outputs.at(0)), ElementsAre(10));
  model = OnnxModel(path, options);
  EXPECT_EQ(odd.get().error.value().code(), ErrorCode::kCancelled);
}

TEST_F(OnnxTest, SplitsAnOversizedRequest) {
  options.batching.max_batch_size = 2;
  options.threads = 2;
  options.pin_threads = true;
  const OnnxOutcome outcome = OnnxModel(path, options).Submit({Rows({1, 2, 3, 0, 1}, 5)}).get();
  EXPECT_THAT(outcome.outputs.at(0).shape, ElementsAre(5, 1));
  EXPECT_THAT(Floats(outcome.outputs[0]), ElementsAre(10, 20, 30, 0, 10));
}

TEST_F(OnnxTest, OnlyRequestsForAnOutputThatMixesRowsRunAlone) {
  WriteBytes(path, Graph()
                       .Input({"x", DataType::kFp32, {-1, -1}})
                       .Node("Neg", {"x"}, "negated")
                       .Node("Transpose", {"x"}, "turned")
                       .Output({"negated", DataType::kFp32, {-1, -1}})
                       .Output({"turned", DataType::kFp32, {-1, -1}})
                       .File());
  options.batching = {2, {}, kMinutes};
  OnnxModel model(path, options);
  EXPECT_THAT(model.Warnings(), ElementsAre(HasSubstr("'turned'")));
  const auto submit = [&](std::vector<float> x, const char* output) {
    return model.Submit({{Tensor::Own("x", std::move(x), {1, 2})}, {output}});
  };
  auto waiting = submit({1, 2}, "negated");
  EXPECT_THAT(Floats(submit({3, 4}, "turned").get().outputs.at(0)), ElementsAre(3, 4));
  EXPECT_THAT(Floats(submit({5, 6}, "negated").get().outputs.at(0)), ElementsAre(-5, -6));
  EXPECT_THAT(Floats(waiting.get().outputs.at(0)), ElementsAre(-1, -2));
}

TEST_F(OnnxTest, RefusesWhenFullAndEndsWhatIsLate) {
  options.batching = {4, {}, kMinutes};
  options.queue_capacity = 1;
  OnnxModel model(path, options);
  const auto cancelled = std::make_shared<std::atomic<bool>>();
  auto waiting = model.Submit({.inputs = Rows({1}), .cancelled = cancelled});
  EXPECT_EQ(model.Submit({Rows({1})}).get().error.value().code(), ErrorCode::kOverloaded);
  *cancelled = true;
  EXPECT_EQ(waiting.get().error.value().code(), ErrorCode::kCancelled);
  const auto soon = std::chrono::steady_clock::now() + std::chrono::milliseconds(5);
  EXPECT_EQ(model.Submit({.inputs = Rows({1}), .deadline = soon}).get().error.value().code(),
            ErrorCode::kDeadlineExceeded);
}

}  // namespace
}  // namespace xiyi::testing
