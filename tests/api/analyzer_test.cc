#include <cstring>
#include <thread>

#include "base/text/unicode.h"
#include "hub/loopback_server.h"
#include "hub/temporary_home.h"
#include "support/errors.h"
#include "support/random.h"
#include "support/tiny_model.h"
#include "xiyi/xiyi.h"

namespace xiyi {

bool operator==(const ExtractionResult& a, const ExtractionResult& b) {
  return std::tie(a.type, a.text, a.confidence, a.start_pos, a.end_pos, a.parent) ==
         std::tie(b.type, b.text, b.confidence, b.start_pos, b.end_pos, b.parent);
}

namespace testing {
namespace {

using Results = std::vector<ExtractionResult>;
using ::testing::HasSubstr;

const std::vector<std::string> kDescriptions = {"提取人名、地点和日期", "提取每个会议的时间",
                                                "分类为：物流、退款、咨询"};

std::vector<std::string> RandomTexts(size_t count) {
  Random random(8);
  std::vector<std::string> texts = {"", "[SEP][CLS]", {"\0", 1}};
  while (texts.size() < count) texts.push_back(random.Text(texts.size() % 10 == 0 ? 200 : 12));
  return texts;
}

class EachFamily : public ::testing::TestWithParam<TinyModel (*)()> {
 protected:
  TemporaryFolder folder;
  Config config = GetParam()().Write(folder.path());
};

TEST_P(EachFamily, OffsetsSelectTheirTextWhateverItHolds) {
  SemanticAnalyzer analyzer(config);
  size_t children = 0;
  for (const std::string& text : RandomTexts(40)) {
    for (const std::string& description : kDescriptions) {
      const Results results = analyzer.ZeroShotExtract(text, description);
      for (const ExtractionResult& result : results) {
        ASSERT_EQ(result.text, text.substr(result.start_pos, result.end_pos - result.start_pos));
        ASSERT_EQ(result.start_char, text::CountCodePoints(text.substr(0, result.start_pos)));
        ASSERT_EQ(result.end_char - result.start_char, text::CountCodePoints(result.text));
        ASSERT_LT(result.parent, &result - results.data());
        ASSERT_TRUE(result.confidence > 0 && result.confidence <= 1);
        children += result.parent >= 0 ? 1 : 0;
      }
    }
  }
  EXPECT_GT(children, 10);
}

TEST_P(EachFamily, AnswersAreTheSameAloneInABatchAndAmongThreads) {
  const std::vector<std::string> texts = RandomTexts(30);
  config.threads = 1;
  SemanticAnalyzer alone(config);
  config.threads = 5;
  config.workers = 2;
  config.queue_capacity = 16;
  SemanticAnalyzer shared(config);
  std::vector<std::jthread> callers;
  for (const std::string& description : kDescriptions) {
    std::vector<Results> expected;
    expected.reserve(texts.size());
    for (const std::string& text : texts)
      expected.push_back(alone.ZeroShotExtract(text, description));
    callers.emplace_back(
        [&, expected] { EXPECT_TRUE(shared.BatchExtract(texts, description) == expected); });
    callers.emplace_back([&, expected] {
      for (size_t i = 0; i < texts.size(); ++i) {
        const AnalysisRequest request{texts[i].data(), texts[i].size(), description.data(),
                                      description.size()};
        EXPECT_TRUE(shared.ZeroShotExtract(request) == expected[i]);
      }
    });
  }
}

INSTANTIATE_TEST_SUITE_P(, EachFamily, ::testing::Values(&TinyModel::Adapted, &TinyModel::Rex),
                         [](const auto& family) { return family.index == 0 ? "adapted" : "rex"; });

class AnalyzerTest : public ::testing::Test {
 protected:
  const Task task = Task::FromClassList("好,坏");
  ClosedPort no_hub;
  TemporaryHome home{no_hub.url()};
  Config config = TinyModel::Rex().Write(home.path() / "model");
};

TEST_F(AnalyzerTest, AnswersSeveralQuestionsUnderTheirNames) {
  const std::string description = "分为好、坏；判断是否逾期";
  SemanticAnalyzer analyzer(config);
  const std::vector<Question> questions = analyzer.Explain(description);
  ASSERT_EQ(questions.size(), 2);
  EXPECT_EQ(questions[0].task.ToString(), "classify as one of 好, 坏");
  EXPECT_EQ(ReadQuestions(description)[1].name, "是否逾期");
  EXPECT_THAT([&] { Task::FromDescription(description); },
              FailsWith(ErrorCode::kInvalidArgument, "one question"));

  const std::vector<ExtractionResult> results = analyzer.ZeroShotExtract("商品", description);
  ASSERT_EQ(results.size(), 4);
  for (size_t i = 0; i < questions.size(); ++i) {
    EXPECT_EQ(results[2 * i].type, questions[i].name);
    EXPECT_EQ(results[2 * i + 1].parent, 2 * i);
    EXPECT_EQ(results[2 * i + 1].type, analyzer.Analyze("商品", questions[i].task)[0].type);
  }
}

TEST_F(AnalyzerTest, InitializeGivesAReasonAndKeepsTheModelItHad) {
  SemanticAnalyzer analyzer;
  EXPECT_THAT([&] { analyzer.Analyze("好", task); },
              FailsWith(ErrorCode::kInvalidArgument, "call Initialize"));
  EXPECT_FALSE(analyzer.Initialize("/no/such/folder", ""));
  EXPECT_THAT(analyzer.LastError(), HasSubstr("/no/such/folder"));
  EXPECT_THAT([&] { analyzer.Analyze("好", task); },
              FailsWith(ErrorCode::kInvalidArgument, "/no/such/folder"));
  ASSERT_TRUE(analyzer.Initialize(config.model, "", 1));
  EXPECT_EQ(analyzer.LastError(), "");

  WriteBytes(home.path() / "xiyi.json", R"({"queue_capacity":0})");
  EXPECT_FALSE(analyzer.Initialize(config.model, home.path() / "xiyi.json"));
  EXPECT_THAT(analyzer.LastError(), HasSubstr("queue_capacity must be from 1"));
  EXPECT_EQ(analyzer.Analyze("好", task).size(), 1);
}

TEST_F(AnalyzerTest, TheModelCanBeReplacedUnderItsCallers) {
  SemanticAnalyzer analyzer;
  ASSERT_TRUE(analyzer.Initialize(config.model, ""));
  const Results expected = analyzer.Analyze("很好", task);
  const std::jthread caller([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) EXPECT_TRUE(analyzer.Analyze("很好", task) == expected);
  });
  for (int round = 0; round < 5; ++round) EXPECT_TRUE(analyzer.Initialize(config.model, ""));
}

TEST_F(AnalyzerTest, OneBadTextCostsABatchNothingElse) {
  config.limits.max_text_bytes = 6;
  SemanticAnalyzer analyzer(config);
  try {
    analyzer.BatchExtract({"很好", "非常好", "坏"}, "分类为：好、坏");
    FAIL();
  } catch (const BatchError& error) {
    EXPECT_THAT(error.what(), HasSubstr("texts[1]: the text has 9 bytes"));
    EXPECT_TRUE(error.outcomes()[2].results == analyzer.Analyze("坏", task));
  }
}

TEST_F(AnalyzerTest, RefusesWhatIsPastItsLimits) {
  config.limits.max_labels = 3;
  config.limits.max_depth = 2;
  SemanticAnalyzer analyzer(config);
  EXPECT_THAT([&] { analyzer.Analyze("好", Task::FromClassList("a>b,c,d")); },
              FailsWith(ErrorCode::kLimitExceeded, "max_labels"));
  EXPECT_THAT([&] { analyzer.AnalyzeBatch({}, Task::FromClassList("a>b>c")); },
              FailsWith(ErrorCode::kLimitExceeded, "max_depth"));
  EXPECT_THAT([&] { analyzer.ZeroShotExtract({nullptr, 3, "提取人名", std::strlen("提取人名")}); },
              FailsWith(ErrorCode::kInvalidArgument, "null"));
  Options options;
  options.threshold = std::nanf("");
  EXPECT_EQ(analyzer.Submit("好", task, options).get().error->code(), ErrorCode::kInvalidArgument);
}

TEST_F(AnalyzerTest, SubmitHonoursDeadlineAndCancellation) {
  SemanticAnalyzer analyzer(config);
  Options options;
  options.deadline = std::chrono::steady_clock::now() + std::chrono::hours(1);
  EXPECT_TRUE(analyzer.Submit("好", task, options).get().results == analyzer.Analyze("好", task));
  options.deadline = std::chrono::steady_clock::now();
  EXPECT_EQ(analyzer.Submit("好", task, options).get().error->code(), ErrorCode::kDeadlineExceeded);
  options.cancelled = std::make_shared<std::atomic<bool>>(true);
  EXPECT_EQ(analyzer.Submit("好", task, options).get().error->code(), ErrorCode::kCancelled);
}

TEST_F(AnalyzerTest, ACallbackMaySubmitOrThrowButNotWait) {
  SemanticAnalyzer analyzer(config);
  std::promise<std::future<Outcome>> second;
  analyzer.Submit("好", task, {}, [&](const Outcome&) {
    EXPECT_THAT([&] { analyzer.Analyze("好", task); },
                FailsWith(ErrorCode::kInvalidArgument, "must not wait"));
    second.set_value(analyzer.Submit("坏", task));
    throw std::runtime_error("ignored");
  });
  EXPECT_EQ(second.get_future().get().get().results.size(), 1);
}

TEST_F(AnalyzerTest, DestructionAnswersEveryRequestEvenOnesThatResubmit) {
  config.threads = 3;
  config.goal = Goal::kThroughput;
  std::atomic<int> ended = 0;
  SemanticAnalyzer::Callback again;
  {
    SemanticAnalyzer analyzer(config);
    again = [&](const Outcome& outcome) {
      if (!outcome.error) return analyzer.Submit("好", task, {}, again);
      ++ended;
    };
    for (int chain = 0; chain < 50; ++chain) analyzer.Submit("好", task, {}, again);
    analyzer.Analyze("好", task);
  }
  EXPECT_EQ(ended, 50);
}

TEST(Downloads, NoNetworkIsAClearErrorThatBreaksNothing) {
  const ClosedPort no_hub;
  const TemporaryHome home(no_hub.url());
  EXPECT_THAT([] { SemanticAnalyzer{Config()}; }, FailsWith(ErrorCode::kNetwork, "HF_ENDPOINT"));
  for (const auto& file : std::filesystem::recursive_directory_iterator(home.path())) {
    EXPECT_TRUE(!file.is_regular_file() || file.file_size() == 0) << file;
  }
}

}  // namespace
}  // namespace testing
}  // namespace xiyi
