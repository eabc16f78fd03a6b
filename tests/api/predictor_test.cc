#include "xiyi/predictor.h"

#include <thread>

#include "support/errors.h"
#include "support/random.h"
#include "support/temporary_folder.h"
#include "support/tiny_bert.h"
#include "xiyi/c.h"

namespace xiyi::testing {
namespace {

using BertKind = TinyBert::Kind;

// All that a prediction holds, to the bit.
Json Contents(const Prediction& prediction) {
  Json all = {prediction.embedding, prediction.score, prediction.tokens, prediction.tokens_cut,
              prediction.error ? prediction.error->what() : ""};
  for (const ExtractionResult& result : prediction.results) {
    all.push_back({result.type, result.confidence, result.start_pos, result.end_char});
  }
  return all;
}

std::vector<Prediction> AskFor(BertKind kind, Predictor& predictor,
                               const std::vector<std::string>& texts) {
  if (kind == BertKind::kEmbedder) return predictor.Embed(texts, {.prompt_name = "query"});
  if (kind == BertKind::kTagger) return predictor.Extract(texts);
  if (kind == BertKind::kReranker) return predictor.Rerank("where is the parcel", texts);
  return predictor.Classify(texts, {.threshold = 0, .top = 4});
}

TEST(Predictor, AnswersTheSameAloneInABatchAndAmongThreads) {
  Random random(3);
  std::vector<std::string> texts = {""};
  while (texts.size() < 24) texts.push_back(random.Text(texts.size() % 4 == 0 ? 150 : 15));
  for (const BertKind kind : {BertKind::kClassifier, BertKind::kMultiLabel, BertKind::kReranker,
                              BertKind::kTagger, BertKind::kEmbedder}) {
    const TemporaryFolder folder;
    Config config = TinyBert(kind).Write(folder.path());
    config.threads = 2;
    config.goal = Goal::kThroughput;
    Predictor predictor(config);
    const std::vector<Prediction> batch = AskFor(kind, predictor, texts);
    ASSERT_EQ(batch.size(), texts.size());
    EXPECT_NE(Contents(batch[1]), Contents(batch[2]));
    const auto compare = [&](size_t i) {
      EXPECT_FALSE(batch[i].error);
      EXPECT_EQ(Contents(AskFor(kind, predictor, {texts[i]}).at(0)), Contents(batch[i])) << i;
    };
    for (size_t i = 0; i < texts.size(); ++i) compare(i);
    std::vector<std::jthread> threads;
    threads.reserve(texts.size());
    for (size_t i = 0; i < texts.size(); ++i) threads.emplace_back(compare, i);
  }
}

TEST(Predictor, ThrowsOnlyIfNoTextCouldRun) {
  const TemporaryFolder folder;
  Predictor predictor(TinyBert(BertKind::kReranker).Write(folder.path()));
  EXPECT_EQ(predictor.ClassifyPairs({"a cat"}, {"the dog"}).at(0).results.at(0).confidence,
            predictor.Rerank("a cat", {"the dog"}).at(0).score);
  EXPECT_THAT([&] { predictor.Embed({}); },
              FailsWith(ErrorCode::kInvalidArgument, "use classify or rerank, not embed"));
  EXPECT_THAT([&] { predictor.ClassifyPairs({"a"}, {}); },
              FailsWith(ErrorCode::kInvalidArgument, "second halves"));
  EXPECT_THAT([&] { predictor.Rerank(std::string(100'000, 'a'), {"a"}); },
              FailsWith(ErrorCode::kLimitExceeded, "the query has 100000 bytes"));
  const std::vector<Prediction> made =
      predictor.Rerank("a", {std::string(70, '.'), "a"}, {.truncate = false});
  EXPECT_EQ(made[0].error.value().code(), ErrorCode::kLimitExceeded);
  EXPECT_FALSE(made[1].error);
}

class CPredictor : public ::testing::Test {
 protected:
  ~CPredictor() override {
    xiyi_predictions_free(predictions);
    xiyi_predictor_free(predictor);
  }

  // Returns the same model through C++.
  Predictor Load(BertKind kind) {
    const Config config = TinyBert(kind).Write(folder.path());
    const Json settings = {{"model", config.model}, {"cache_dir", config.cache_dir}};
    EXPECT_EQ(xiyi_predictor_new(settings.dump().c_str(), &predictor), nullptr);
    return Predictor(config);
  }

  static int CodeOf(xiyi_error* error) {
    const int code = xiyi_error_code(error);
    xiyi_error_free(error);
    return code;
  }

  const xiyi_prediction& At(size_t index) const { return *xiyi_predictions_at(predictions, index); }

  TemporaryFolder folder;
  const std::string sentence = "Ann Smith lives in 北京 and Oslo";
  const std::string dots = std::string(70, '.');
  const std::array<xiyi_text, 3> texts = {
      {{sentence.data(), sentence.size()}, {dots.data(), dots.size()}, {nullptr, 0}}};
  xiyi_predictor* predictor = nullptr;
  xiyi_predictions* predictions = nullptr;
};

TEST_F(CPredictor, GivesEmbeddingsAsFloatsAndEachTextItsOwnError) {
  Predictor same = Load(BertKind::kEmbedder);
  EXPECT_EQ(Json::parse(xiyi_predictor_info_json(predictor))["dimensions"], 64);
  EXPECT_EQ(CodeOf(xiyi_extract(predictor, texts.data(), 1, nullptr, &predictions)),
            XIYI_INVALID_ARGUMENT);
  EXPECT_EQ(CodeOf(xiyi_embed(predictor, nullptr, 1, nullptr, &predictions)),
            XIYI_INVALID_ARGUMENT);
  ASSERT_EQ(xiyi_embed(predictor, texts.data(), 3, R"({"truncate":false})", &predictions), nullptr);
  const std::vector<float> expected = same.Embed({sentence})[0].embedding;
  EXPECT_EQ(std::vector(At(0).embedding, At(0).embedding + At(0).embedding_size), expected);
  EXPECT_EQ(
      Json::parse(xiyi_predictions_json(predictions, 0))["embedding"].get<std::vector<float>>(),
      expected);
  EXPECT_EQ(xiyi_error_code(At(1).error), XIYI_LIMIT_EXCEEDED);
  EXPECT_EQ(At(1).embedding, nullptr);
  EXPECT_EQ(At(2).tokens, 2);
  EXPECT_EQ(xiyi_predictions_at(predictions, 3), nullptr);
}

TEST_F(CPredictor, GivesEntitiesAsResults) {
  const std::vector<ExtractionResult> expected =
      Load(BertKind::kTagger).Extract({sentence})[0].results;
  ASSERT_EQ(xiyi_extract(predictor, texts.data(), 1, nullptr, &predictions), nullptr);
  ASSERT_FALSE(expected.empty());
  ASSERT_EQ(xiyi_results_count(At(0).results), expected.size());
  const xiyi_result& last = *xiyi_results_at(At(0).results, expected.size() - 1);
  EXPECT_EQ(last.type, expected.back().type);
  EXPECT_EQ(last.end_char, expected.back().end_char);
  EXPECT_EQ(Json::parse(xiyi_results_json(At(0).results)).back()["text"], expected.back().text);
}

TEST_F(CPredictor, ClassifiesPairsAndRanks) {
  const Prediction expected = Load(BertKind::kReranker).Rerank(sentence, {dots})[0];
  ASSERT_EQ(xiyi_classify(predictor, texts.data(), &texts[1], 1, nullptr, &predictions), nullptr);
  EXPECT_EQ(At(0).tokens, expected.tokens + expected.tokens_cut);
  xiyi_predictions_free(predictions);
  ASSERT_EQ(
      xiyi_rerank(predictor, sentence.data(), sentence.size(), &texts[1], 1, nullptr, &predictions),
      nullptr);
  EXPECT_EQ(At(0).score, expected.score);
  EXPECT_EQ(At(0).tokens_cut, expected.tokens_cut);
}

}  // namespace
}  // namespace xiyi::testing
