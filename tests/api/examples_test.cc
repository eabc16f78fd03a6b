#include <gmock/gmock.h>

#include <fstream>
#include <future>

#include "base/json.h"
#include "support/temporary_folder.h"
#include "support/tiny_model.h"
#include "xiyi/c.h"
#include "xiyi/xiyi.h"

namespace xiyi::testing {
namespace {

class ExamplesInTheLibrary : public ::testing::Test {
 protected:
  ExamplesInTheLibrary() {
    std::ofstream(file) << "text,label\n商品没收到,物流\n申请退款,退款\n好的,不在其中\n";
  }

  TemporaryFolder folder;
  Config config = TinyModel::Adapted().Write(folder.path());
  std::string file = folder.path() / "examples.csv";
  Task task = Task::FromClassList("物流,退款,咨询");
};

TEST_F(ExamplesInTheLibrary, OutcomesSayWhoAnsweredAndWhichExamplesAreNear) {
  SemanticAnalyzer analyzer(config);
  Options options;
  options.examples =
      Examples({{"请问时间", std::vector<std::string>{"咨询"}}, {"订单号"}}, {{file}});
  options.nearest = 2;
  const std::vector<std::string> texts = {"申请退款", "请问时间", "快递问题"};
  const std::vector<Outcome> outcomes = analyzer.AnalyzeBatch(texts, task, options);
  EXPECT_EQ(outcomes[0].results[0].type, "退款");
  EXPECT_EQ(outcomes[0].nearest[0].example.text, "申请退款");
  EXPECT_EQ(outcomes[1].results[0].type, "咨询");
  EXPECT_EQ(outcomes[1].answered_by, Answerer::kExample);
  EXPECT_EQ(outcomes[2].answered_by, Answerer::kModel);
  EXPECT_THAT(analyzer.Warnings(), ::testing::Contains(::testing::HasSubstr("examples.csv:4")));

  const Outcome submitted = analyzer.Submit(texts[2], task, options).get();
  EXPECT_EQ(submitted.results[0].confidence, outcomes[2].results[0].confidence);
  EXPECT_EQ(submitted.results[0].text, texts[2]);
  EXPECT_EQ(submitted.nearest.size(), 2);
  EXPECT_FALSE(analyzer.Submit(texts[2], task).get().answered_by);
}

TEST_F(ExamplesInTheLibrary, SubmitReturnsWhileTheWorkerThatWouldReadThemIsBusy) {
  config.workers = 1;
  SemanticAnalyzer analyzer(config);
  Options options;
  options.examples = Examples::FromFile(file);
  // In a callback, where waiting for the examples could never end.
  std::promise<std::future<Outcome>> inner;
  analyzer.Submit("好的", task, {}, [&](const Outcome& /*first*/) {
    inner.set_value(analyzer.Submit("申请退款", task, options));
  });
  EXPECT_EQ(inner.get_future().get().get().answered_by, Answerer::kExample);
}

TEST_F(ExamplesInTheLibrary, SubmitReportsExamplesThatCannotBeUsed) {
  SemanticAnalyzer analyzer(config);
  Options options;
  options.examples = Examples::FromFile(file);
  const Outcome spans = analyzer.Submit("x", Task::FromDescription("提取人名"), options).get();
  EXPECT_THAT(spans.error.value().what(), ::testing::HasSubstr("finetune"));
  options.examples = Examples::FromFile(file + ".gone");
  EXPECT_THAT(analyzer.Submit("x", task, options).get().error.value().what(),
              ::testing::HasSubstr("examples.csv.gone"));
}

TEST_F(ExamplesInTheLibrary, CHasThemInItsOptionsAndResults) {
  const Json settings = {
      {"model", config.model}, {"adapter", config.adapter}, {"cache_dir", config.cache_dir}};
  xiyi_analyzer* analyzer = nullptr;
  xiyi_task* classes = nullptr;
  xiyi_results* results = nullptr;
  ASSERT_EQ(xiyi_analyzer_new(settings.dump().c_str(), &analyzer), nullptr);
  ASSERT_EQ(xiyi_task_from_classes("物流,退款,咨询", 0, &classes), nullptr);
  const std::string text = "申请退款";
  const auto analyze = [&](const Json& options) {
    xiyi_results_free(results);
    return xiyi_analyze(analyzer, classes, text.data(), text.size(), options.dump().c_str(),
                        &results);
  };

  ASSERT_EQ(analyze({{"examples", file}, {"nearest", 1}}), nullptr);
  EXPECT_STREQ(xiyi_results_at(results, 0)->type, "退款");
  EXPECT_STREQ(xiyi_results_answered_by(results), "example");
  EXPECT_STREQ(xiyi_results_unconfirmed(results), "");
  EXPECT_EQ(Json::parse(xiyi_results_nearest_json(results))[0]["labels"], Json::array({"退款"}));
  EXPECT_THAT(xiyi_results_warnings(results), ::testing::HasSubstr("examples.csv:4"));

  ASSERT_EQ(analyze(Json::parse(R"({"examples":[{"text":"申请退款","label":"咨询"}]})")), nullptr);
  EXPECT_STREQ(xiyi_results_at(results, 0)->type, "咨询");

  ASSERT_EQ(analyze(Json::object()), nullptr);
  EXPECT_STREQ(xiyi_results_answered_by(results), "");
  EXPECT_STREQ(xiyi_results_nearest_json(results), "[]");
  xiyi_results_free(results);
  xiyi_task_free(classes);
  xiyi_analyzer_free(analyzer);
}

}  // namespace
}  // namespace xiyi::testing
