#include "service/prediction.h"

#include "support/errors.h"
#include "support/temporary_folder.h"
#include "support/tiny_bert.h"

namespace xiyi::service {
namespace {

using testing::FailsWith;
using ::testing::HasSubstr;
using testing::TinyBert;
using enum PredictionJob;

class PredictionServiceTest : public ::testing::Test {
 protected:
  Config Written(TinyBert::Kind kind) { return TinyBert(kind).Write(folder / "mine"); }

  static std::string ErrorOf(const std::optional<Error>& error) {
    return error ? error->what() : "";
  }

  testing::TemporaryFolder folder;
};

TEST_F(PredictionServiceTest, OneBadTextHarmsNoOtherAndEachIsObserved) {
  Config config = Written(TinyBert::Kind::kClassifier);
  config.limits.max_text_bytes = 20;
  std::atomic<size_t> failed = 0;
  std::atomic<size_t> answered = 0;
  PredictionService service(config, {.observer = [&](const Report& report) {
                              (report.error ? failed : answered) += report.count;
                            }});
  service.WarmUp();
  const std::string too_long(21, 'a');
  const Predictions made =
      service.Run({kClassify, Texts({"good", std::nullopt, too_long, "good", "good", "good"}),
                   Texts({std::nullopt, "a", "a", too_long, "bad", ""})});
  EXPECT_FALSE(made.error);
  EXPECT_EQ(ErrorOf(made.each[1].error), "the text is not a string");
  EXPECT_THAT(ErrorOf(made.each[2].error), HasSubstr("limits.max_text_bytes"));
  EXPECT_THAT(ErrorOf(made.each[3].error), HasSubstr("limits.max_text_bytes"));
  EXPECT_EQ(made.each[4].tokens, 5);
  EXPECT_NE(made.each[0].results.at(0).confidence, made.each[4].results.at(0).confidence);
  EXPECT_EQ(made.each[0].results.at(0).confidence, made.each[5].results.at(0).confidence);
  EXPECT_EQ(std::pair(answered.load(), failed.load()), std::pair(3UL, 3UL));
}

TEST_F(PredictionServiceTest, RefusesWhatTheModelCannotDoAndSaysWhatItCan) {
  Config config = Written(TinyBert::Kind::kEmbedder);
  PredictionService service(config);
  const auto refusal = [&](PredictionJob job, const char* options, Texts pairs = Texts()) {
    const Predictions made =
        service.Run({job, Texts("a"), std::move(pairs), "", PredictOptionsFromJson(options)});
    EXPECT_EQ(ErrorOf(made.each.at(0).error), ErrorOf(made.error));
    return ErrorOf(made.error);
  };
  EXPECT_THAT(refusal(kRerank, "{}"), HasSubstr("an embedder, which gives a vector for each text; "
                                                "use embed, not rerank"));
  EXPECT_THAT(refusal(kEmbed, R"({"dimensions":65})"), HasSubstr("at most 64"));
  EXPECT_THAT(refusal(kEmbed, R"({"top":1})"), HasSubstr("top does not apply to embed"));
  EXPECT_THAT(refusal(kEmbed, R"({"prompt":"","prompt_name":"query"})"), HasSubstr("not both"));
  EXPECT_THAT(refusal(kEmbed, "{}", Texts("b")), HasSubstr("only classify takes pairs"));
  EXPECT_THAT(refusal(kEmbed, R"({"timeout_ms":0})"), HasSubstr("deadline"));

  const auto load = [&] { const PredictionService other(config); };
  config.tasks = "tasks.json";
  EXPECT_THAT(load, FailsWith(ErrorCode::kInvalidArgument, "takes no named tasks"));
  config.adapter = "adapter.safetensors";
  EXPECT_THAT(load, FailsWith(ErrorCode::kInvalidArgument, "only the default model"));
  config = {};
  EXPECT_THAT(load, FailsWith(ErrorCode::kInvalidArgument, "it takes a task"));
}

TEST_F(PredictionServiceTest, ShortTextsFillTheirBatches) {
  Config config = Written(TinyBert::Kind::kEmbedder);
  config.threads = 1;
  // So that the worker does not run ahead of the first texts' submission.
  config.batching.queue_delay_microseconds = 200'000;
  PredictionService service(config, {.texts_at_once = 1});
  const std::vector<std::string> texts(640, "Ann and Bob live in Oslo");
  EXPECT_FALSE(service.Run({kEmbed, Texts::Borrow(texts)}).error);
  const Statistics statistics = service.GetStatistics();
  EXPECT_EQ(statistics.tokens, 10 * config.batch_tokens);
  EXPECT_LE(statistics.batches, 12);
}

TEST_F(PredictionServiceTest, AHugeTextHoldsUpNoOtherAndEndsWhenCancelled) {
  Config config = Written(TinyBert::Kind::kEmbedder);
  config.threads = 1;
  config.queue_capacity = 2;
  PredictionService service(config);
  const auto cancelled = std::make_shared<std::atomic<bool>>();
  const Texts huge(std::string(service.max_text_bytes(), '.'));
  const auto submit = [&](WhenFull when_full) {
    auto [done, future] = Promise<Predictions>();
    service.Submit({kEmbed, huge, Texts(), "", {.cancelled = cancelled}, {when_full}}, done);
    return std::move(future);
  };
  std::future<Predictions> first = submit(WhenFull::kWait);
  EXPECT_EQ(service.Run({kEmbed, Texts("hello")}).each[0].embedding.size(), 64);
  std::future<Predictions> second = submit(WhenFull::kWait);
  EXPECT_EQ(submit(WhenFull::kRefuse).get().error.value().code(), ErrorCode::kOverloaded);
  *cancelled = true;
  EXPECT_EQ(first.get().each[0].error.value().code(), ErrorCode::kCancelled);
  EXPECT_EQ(second.get().error.value().code(), ErrorCode::kCancelled);
  EXPECT_EQ(service.queued_texts(), 0);
}

TEST(PredictionJson, WritesFloatsBrieflyAndTellsWhatWasCut) {
  const Prediction made{
      .embedding = {0.1F, -2, 1e-10F, 0.33333334F}, .score = 0.7F, .tokens = 2, .tokens_cut = 3};
  EXPECT_EQ(ToJsonLine(PredictionJson(made, kEmbed)),
            R"({"embedding":[0.1,-2.0,1e-10,0.33333334],"tokens_cut":3})");
  EXPECT_EQ(ToJsonLine(PredictionJson(made, kEmbed, true)["embedding"]),
            "[[0.1,-2.0],[1e-10,0.33333334]]");
  EXPECT_EQ(ToJsonLine(PredictionJson(made, kRerank)), R"({"score":0.7,"tokens_cut":3})");
  EXPECT_EQ(ToJsonLine(PredictionJson({}, kExtract)), R"({"results":[]})");
}

TEST(PredictOptions, APromptOnTheCommandLineStaysText) {
  PredictOptions options;
  FindField(FieldsOf(options), "prompt")->SetText("007", "--prompt");
  EXPECT_EQ(options.prompt, "007");
}

}  // namespace
}  // namespace xiyi::service
