#include "service/analysis.h"

#include <fstream>

#include "service/writers.h"
#include "support/errors.h"
#include "support/temporary_folder.h"
#include "support/tiny_model.h"

namespace xiyi::service {
namespace {

using Form = TaskSpec::Form;

class AnalysisServiceTest : public ::testing::Test {
 protected:
  // An adapter whose answers differ from the model's own.
  std::string WriteAdapter(float scale) {
    testing::TinyTensors tensors = tiny.adapter;
    for (auto& [name, tensor] : tensors) {
      for (float& value : tensor.values) value *= scale;
    }
    const std::string path = folder / "other.safetensors";
    std::ofstream(path) << ToSafetensors(tensors, tiny.adapter_metadata);
    return path;
  }

  static std::string Answer(AnalysisService& service, const TaskSpec& spec,
                            const Options& options = {}) {
    const Analyses analyses = service.Run({Texts::Borrow("快递三天还没揽收"), spec, options});
    if (analyses.error) throw Error(*analyses.error);
    return ToJsonLine(AnalysisJson(analyses, 0, false));
  }

  testing::TemporaryFolder folder;
  const testing::TinyModel tiny = testing::TinyModel::Adapted();
  Config config = tiny.Write(folder.path());
  const TaskSpec classes{Form::kClassList, "物流,发票"};
};

TEST_F(AnalysisServiceTest, ACallsAdapterAnswersAsAModelLoadedWithItAndFollowsItsFile) {
  AnalysisService service(config);
  const std::string plain = Answer(service, classes);
  for (const float scale : {0.5F, 0.25F}) {
    Config tuned = config;
    tuned.adapter = WriteAdapter(scale);
    AnalysisService reference(tuned);
    EXPECT_EQ(Answer(service, classes, {.adapter = tuned.adapter}), Answer(reference, classes));
    EXPECT_NE(Answer(reference, classes), plain);
  }
  EXPECT_EQ(Answer(service, classes), plain);
}

TEST_F(AnalysisServiceTest, ANamedTaskBringsItsOptions) {
  const std::string adapter = WriteAdapter(0.5F);
  config.tasks = folder / "tasks.json";
  std::ofstream(config.tasks)
      << R"({"tasks":{"工单":{"labels":"物流,发票","top":2,"adapter":"other.safetensors"}}})";
  AnalysisService service(config);
  EXPECT_EQ(Answer(service, {Form::kDescription, "工单"}),
            Answer(service, classes, {.top = 2, .adapter = adapter}));
  EXPECT_THAT([&] { Answer(service, {Form::kDescription, "ticket"}); },
              testing::FailsWith(ErrorCode::kNotFound, "ticket"));
}

TEST_F(AnalysisServiceTest, NothingIsCompiledForACallerWhoHasLeft) {
  AnalysisService service(config);
  const TaskSpec spec{Form::kDescription, "提取每位来访者的单位"};
  EXPECT_THAT(
      [&] { Answer(service, spec, {.cancelled = std::make_shared<std::atomic<bool>>(true)}); },
      testing::FailsWith(ErrorCode::kCancelled, "cancelled"));
  EXPECT_FALSE(FindCompiled(spec));
  Answer(service, spec);
  EXPECT_TRUE(FindCompiled(spec));
}

TEST_F(AnalysisServiceTest, ATextThatFailsHarmsNoOtherAndADeadlineEndsAll) {
  config.limits.max_text_bytes = 9;
  AnalysisService service(config);
  const Texts texts(
      std::vector<std::optional<std::string>>{"快递", std::nullopt, "快递三天", "发票"});
  const Analyses some = service.Run({texts, classes});
  EXPECT_FALSE(some.error || some.Of(0, 0).error || some.Of(3, 0).error);
  EXPECT_EQ(some.Of(1, 0).error.value().code(), ErrorCode::kInvalidArgument);
  EXPECT_EQ(some.Of(2, 0).error.value().code(), ErrorCode::kLimitExceeded);

  const std::vector<std::string> many(1000, "快递");
  const Analyses late = service.Run({Texts::Borrow(many), classes, {.deadline = Clock::now()}});
  for (const Outcome& outcome : late.outcomes)
    EXPECT_EQ(outcome.error.value().code(), ErrorCode::kDeadlineExceeded);
  EXPECT_EQ(late.outcomes.size(), many.size());
}

}  // namespace
}  // namespace xiyi::service
