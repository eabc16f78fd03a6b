#include <fstream>
#include <thread>

#include "base/file.h"
#include "hub/loopback_server.h"
#include "service/analysis.h"
#include "service/examples.h"
#include "service/saved_examples.h"
#include "support/errors.h"
#include "support/temporary_folder.h"
#include "support/tiny_model.h"

namespace xiyi::service {
namespace {

class SecondOpinionTest : public ::testing::Test {
 protected:
  Config Asking(const testing::LoopbackServer& server) const {
    Config config = testing::TinyModel::Adapted().Write(folder.path());
    config.upstream = server.url();
    config.upstream_model = "chat";
    return config;
  }

  static AnalysisCall Call(Options options = {}) {
    options.ask_below = 1;
    return {Texts(std::string("快递")), TaskSpec{TaskSpec::Form::kClassList, "物流,发票"}, options};
  }

  testing::TemporaryFolder folder;
};

TEST_F(SecondOpinionTest, CancellingOrClosingEndsATextThatWaits) {
  for (const bool cancels : {true, false}) {
    const testing::LoopbackServer server([](const testing::HttpRequest&) {
      return testing::HttpResponse{.body = "data: ", .cut_after = 1, .hangs = true};
    });
    std::optional<AnalysisService> service(std::in_place, Asking(server));
    const auto cancelled = std::make_shared<std::atomic<bool>>(false);
    auto [done, future] = Promise<Analyses>();
    service->Submit(Call({.cancelled = cancelled}), done);
    while (server.requests().empty()) std::this_thread::yield();
    EXPECT_EQ(service->queued_texts(), 0);
    *cancelled = cancels;
    if (!cancels) service.reset();
    const Analyses ended = future.get();
    EXPECT_EQ(ended.error.value().code(), ErrorCode::kCancelled);
    EXPECT_EQ(ended.Of(0, 0).error.value().code(), ErrorCode::kCancelled);
  }
}

TEST_F(SecondOpinionTest, ACallbackCannotWaitForItsAnalyzer) {
  const testing::LoopbackServer server([](const testing::HttpRequest&) {
    return testing::HttpResponse{.body = R"({"choices":[{"message":{"content":"发票"}}]})"};
  });
  AnalysisService service(Asking(server));
  std::promise<Outcome> outcome;
  service.Submit(Call(), [&](const Analyses& made) {
    EXPECT_THAT([&] { service.Run(Call()); },
                testing::FailsWith(ErrorCode::kInvalidArgument, "callback"));
    outcome.set_value(made.Of(0, 0));
  });
  EXPECT_EQ(outcome.get_future().get().answered_by, Answerer::kUpstream);
}

TEST_F(SecondOpinionTest, SavedClassesAreReadBackWhateverTheirNames) {
  const Task task = Task::FromLabels(
      {{"售后", "", {{"7天无理由"}, {">30天"}, {"慢，贵"}}}, {"a>b"}}, TaskKind::kClassify, true);
  const std::vector<ExtractionResult> results = {{.type = "售后"},
                                                 {.type = "7天无理由", .parent = 0},
                                                 {.type = ">30天", .parent = 0},
                                                 {.type = "慢，贵", .parent = 0},
                                                 {.type = "a>b"}};
  const std::string path = folder / "saved.jsonl";
  SavedExamples().Add(path, TaskKind::kClassify, "想退", results);
  EXPECT_THAT(
      ReadExamples(Examples::FromFile(path), task).rows.at(0).labels.value(),
      ::testing::UnorderedElementsAre("售后>7天无理由", "售后>>30天", "售后>慢，贵", "a>b"));
}

TEST_F(SecondOpinionTest, SavingFollowsAFileThatIsEditedOrTorn) {
  const std::string path = folder / "saved.jsonl";
  const auto row = [](const std::string& text) {
    return R"({"text":")" + text + R"(","labels":[],"model_labelled":true})" + "\n";
  };
  SavedExamples saved;
  const auto add = [&](const char* text) { saved.Add(path, TaskKind::kClassify, text, {}); };
  add("甲");
  std::ofstream(path) << row("乙") << row("丙") << R"({"text":"丁)";
  for (const char* text : {"甲", "乙", " 甲 ", "丁"}) add(text);
  EXPECT_EQ(ReadFile(path, 1000),
            row("乙") + row("丙") + "{\"text\":\"丁\n" + row("甲") + row("丁"));
  fs::remove(path);
  add("甲");
  EXPECT_EQ(ReadFile(path, 1000), row("甲"));
  EXPECT_THAT(saved.Failures(), ::testing::IsEmpty());
}

}  // namespace
}  // namespace xiyi::service
