#include "service/examples.h"

#include "base/format.h"
#include "service/analysis.h"
#include "service/writers.h"
#include "support/errors.h"
#include "support/random.h"
#include "support/temporary_folder.h"
#include "support/tiny_model.h"

namespace xiyi::service {
namespace {

using ::testing::UnorderedElementsAre;

std::vector<std::string> ReadAsLines(std::string_view json, const Task& task) {
  std::vector<std::string> lines;
  for (const Example& row : ReadExamples(ExamplesFromJson(json, std::nullopt), task).rows) {
    lines.push_back(ToJsonLine(ExampleJson(row)));
  }
  return lines;
}

TEST(ReadExamples, ALaterRowCorrectsAnEarlierOneButAModelNeverCorrectsAPerson) {
  EXPECT_THAT(ReadAsLines(R"([{"text":"a","label":"甲"},{"text":"a","label":"乙 > 丑"},"a",
                              {"text":"a","label":"甲","model_labelled":true},
                              {"text":"b","label":"甲","model_labelled":"TRUE"},
                              {"text":"c","label":""},{"text":" ","label":"甲"}])",
                          Task::FromClassList("甲,乙>子,乙>丑")),
              UnorderedElementsAre(R"({"text":"a","labels":["乙>丑"]})",
                                   R"({"text":"b","labels":["甲"],"model_labelled":true})",
                                   R"({"text":"c"})"));
}

TEST(ReadExamples, ABlankCellIsNoLabelAndNoneMustBeSaid) {
  EXPECT_THAT(
      ReadAsLines(R"([{"text":"a","label":""},{"text":"b","label":"无"},
                              {"text":"c","labels":[]},{"text":"d","label":"乙；甲"}])",
                  Task::FromClassList("甲,乙", true)),
      UnorderedElementsAre(R"({"text":"a"})", R"({"text":"b","labels":[]})",
                           R"({"text":"c","labels":[]})", R"({"text":"d","labels":["乙","甲"]})"));
}

TEST(ReadExamples, YesAndNoMayBeSpeltAsSheetsSpellThem) {
  EXPECT_THAT(
      ReadAsLines(R"([{"text":"a","label":true},{"text":"b","label":"No"}])",
                  Task::FromDescription("判断是否要求转人工")),
      UnorderedElementsAre(R"({"text":"a","labels":["是"]})", R"({"text":"b","labels":["否"]})"));
}

TEST(ReadExamples, RefusesWhatItWouldMisread) {
  for (const auto& [json, cause] : std::vector<std::pair<std::string, std::string>>{
           {R"(["a",{"text":"b","label":"丙"}])", "examples[1]: the task has no label"},
           {R"([{"text":"a","labels":["甲","乙"]}])", "several classes"},
           {R"([{"text":"a","lable":"甲"}])", "must be under"},
           {R"([{"text":"a","spans":[]}])", "finetune"},
           {R"([{"file":"rows.csv"}])", "cannot name a file"},
           {R"("rows.csv")", "cannot name a file"},
           {R"([3])", "must be a text"}}) {
    EXPECT_THAT([&] { ReadAsLines(json, Task::FromClassList("甲,乙")); },
                testing::FailsWith(ErrorCode::kInvalidArgument, cause));
  }
}

TEST(ReadExamples, DamagedJsonIsReadOrRefused) {
  const std::string json = R"([{"text":"a","labels":["甲"],"model_labelled":1},"b",{"file":"c"}])";
  testing::Random random(1);
  size_t refused = 0;
  for (int i = 0; i < 1000; ++i) {
    try {
      ExamplesFromJson(random.Damage(json, json.size()), "folder");
    } catch (const Error& error) {
      ASSERT_EQ(error.code(), ErrorCode::kInvalidArgument);
      ++refused;
    }
  }
  EXPECT_THAT(refused, ::testing::AllOf(::testing::Gt(0), ::testing::Lt(1000)));
}

TEST(ReadExamples, SamplesUnlabelledRowsWhateverTheirOrderAndKeepsAllLabelledOnes) {
  std::vector<Example> rows;
  for (size_t i = 0; i < kUnlabelledSample + 300; ++i) {
    rows.push_back({Formatted("text {}", i)});
    if (i < 100) rows.back().labels = {"甲"};
  }
  const auto texts = [&] {
    std::vector<std::string> read;
    for (const Example& row : ReadExamples(Examples(rows), Task::FromClassList("甲,乙")).rows) {
      read.push_back(row.text);
    }
    return read;
  };
  const std::vector<std::string> first = texts();
  EXPECT_EQ(first.size(), kUnlabelledSample + 100);
  std::ranges::reverse(rows);
  EXPECT_EQ(texts(), first);
}

class LearningServiceTest : public ::testing::Test {
 protected:
  // The answer, and how many texts the model read for it.
  std::pair<std::string, uint64_t> Ask(AnalysisService& service) const {
    const uint64_t before = service.GetStatistics().started;
    const Analyses analyses = service.Run({Texts::Borrow("快递还没到"),
                                           TaskSpec{TaskSpec::Form::kClassList, "物流,发票"},
                                           {.examples = Examples::FromFile(file)}});
    if (analyses.error) throw Error(*analyses.error);
    return {ToJsonLine(AnalysisJson(analyses, 0, false)), service.GetStatistics().started - before};
  }

  testing::TemporaryFolder folder;
  const Config config = testing::TinyModel::Adapted().Write(folder.path());
  const std::string file = folder / "examples.csv";
  const std::string rows = "text,label\n快递太慢,物流\n要开发票,发票\n包裹丢了,物流\n";
};

TEST_F(LearningServiceTest, AnUntouchedRowOfAnOutputIsNoAnswerToItsText) {
  const std::string output = "text,T,T model,T confidence,checked\n要开发票,发票,物流,0.6,\n";
  AnalysisService service(config);
  testing::WriteBytes(file, output + "快递还没到,物流,物流,0.9,\n");
  EXPECT_THAT(Ask(service).first, ::testing::HasSubstr(R"("answered_by":"model")"));
  testing::WriteBytes(file, output + "快递还没到,物流,物流,0.9,yes\n");
  EXPECT_THAT(Ask(service).first, ::testing::HasSubstr(R"("answered_by":"example")"));
}

TEST_F(LearningServiceTest, OnlyNewRowsAreReadAndTheCacheChangesNoAnswer) {
  testing::WriteBytes(file, rows);
  AnalysisService service(config);
  EXPECT_EQ(Ask(service).second, 4);
  EXPECT_EQ(Ask(service).second, 1);
  testing::WriteBytes(file, rows + "抬头错了,发票\n");
  const auto [answer, read] = Ask(service);
  EXPECT_EQ(read, 2);

  AnalysisService restarted(config);
  EXPECT_EQ(Ask(restarted), std::pair(answer, uint64_t{1}));

  for (const fs::path& pack : fs::recursive_directory_iterator(config.cache_dir)) {
    if (!pack.filename().string().starts_with("readings")) continue;
    EXPECT_EQ(fs::status(pack.parent_path()).permissions(), fs::perms::owner_all);
    testing::WriteBytes(pack, "damaged");
  }
  AnalysisService without_cache(config);
  EXPECT_EQ(Ask(without_cache), std::pair(answer, uint64_t{5}));
}

TEST_F(LearningServiceTest, ATextAmongTheExamplesIsNotEncodedTwice) {
  testing::WriteBytes(file, rows + "快递还没到,\n\u200B,\n");
  AnalysisService service(config);
  const std::string answer = Ask(service).first;
  const uint64_t tokens = service.GetStatistics().tokens;
  EXPECT_EQ(Ask(service).first, answer);
  EXPECT_EQ(service.GetStatistics().tokens, tokens);
  AnalysisService restarted(config);
  EXPECT_EQ(Ask(restarted).first, answer);
}

TEST_F(LearningServiceTest, WhatAStoppedCallHadReadIsNotReadAgain) {
  std::string many = rows;
  for (int i = 0; i < 300; ++i) many += Formatted("第{}条,物流\n", i);
  testing::WriteBytes(file, many);
  const auto cancelled = std::make_shared<std::atomic<bool>>();
  const auto stop_midway = [&](std::string_view, uint64_t done, uint64_t) {
    *cancelled = done >= 100;
  };
  AnalysisService stopped(config, {.on_progress = stop_midway});
  EXPECT_THAT(
      [&] {
        stopped.Bind(Task::FromClassList("物流,发票"),
                     {.cancelled = cancelled, .examples = Examples::FromFile(file)});
      },
      testing::FailsWith(ErrorCode::kCancelled, "cancelled"));
  AnalysisService restarted(config);
  EXPECT_LE(Ask(restarted).second, 204);
}

TEST_F(LearningServiceTest, AWrongColumnIsRefusedAndANamedTasksErrorQuotesNoCell) {
  testing::WriteBytes(file, rows);
  const Task task = Task::FromClassList("物流,发票");
  EXPECT_THAT([&] { ReadExamples(Examples({}, {{.path = file, .label_column = "类"}}), task); },
              testing::FailsWith(ErrorCode::kInvalidArgument, "has no column 类"));
  EXPECT_THAT([&] { ReadExamples(Examples({{"a", {{""}}}}), task); },
              testing::FailsWith(ErrorCode::kInvalidArgument, "label is empty"));
  Config named = config;
  named.tasks = folder / "tasks.json";
  testing::WriteBytes(named.tasks, R"({"tasks":{"t":{"labels":"物流,发票",
      "examples":[{"file":"examples.csv","label_column":"text"}]}}})");
  EXPECT_THAT(
      [&] { AnalysisService service(named); },
      ::testing::ThrowsMessage<Error>(::testing::EndsWith(":2: its class does not fit the task")));
}

TEST_F(LearningServiceTest, APersonsLabelOverrulesAModelsInAnySpelling) {
  AnalysisService service(config);
  const Examples examples({{"ETC怎么办", {{"物流"}}}, {"etc怎么办", {{"发票"}}, true}});
  const Analyses analyses = service.Run({Texts::Borrow("etc怎么办"),
                                         TaskSpec{TaskSpec::Form::kClassList, "物流,发票"},
                                         {.examples = examples}});
  EXPECT_EQ(analyses.outcomes[0].results[0].type, "物流");
}

TEST_F(LearningServiceTest, AFaultyRowOfAFileIsLeftOutAndReported) {
  testing::WriteBytes(file, rows);
  AnalysisService service(config);
  const std::string clean = Ask(service).first;
  testing::WriteBytes(file, rows + "随便说说,闲聊\n");
  EXPECT_EQ(Ask(service).first, clean);
  EXPECT_THAT(service.Warnings(),
              ::testing::Contains(file + ":5: left out: its class does not fit the task"));
}

}  // namespace
}  // namespace xiyi::service
