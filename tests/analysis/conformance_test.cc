// Prompts and raw scores against the published implementations'. Whole answers are compared
// through the command, in tests/cli/test_conformance.py.
#include <gmock/gmock.h>

#include "analysis/adapted/spans.h"
#include "analysis/jobs.h"
#include "analysis/rex/hint.h"
#include "support/shared_data.h"
#include "support/temporary_folder.h"

namespace xiyi::testing {
namespace {

using Ints = std::vector<int32_t>;

class Conformance : public ::testing::Test {
 protected:
  Conformance() { config.precision = Precision::kFp32; }

  // For the first pass of a job. `query` is left for its scores.
  template <typename Weights>
  nn::Sequence Prompt(const Weights& weights, const std::string& text, const Task& task) {
    Options options;
    options.rex_compatible = true;
    query.emplace(text, task, options, config, device.kernels);
    const auto step =
        (query->kind == TaskKind::kExtract ? Extract(weights, *query) : Classify(weights, *query))
            .Advance();
    return static_cast<analysis::Pass&>(*step).sequence;
  }

  nn::Output Encode(const nn::Encoder& encoder, const nn::Sequence& sequence) {
    const nn::Sequence* batch = &sequence;
    nn::LabelStates labels;
    return nn::Encode(device, encoder, {&batch, 1}, labels);
  }

  Config config;
  kernels::Device device{kernels::ChooseIsa(), 2};
  std::optional<analysis::Query> query;
};

class DefaultModel : public Conformance {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_SHARED("default-model");
    config.adapter = SharedPath("default-model/adapter.safetensors");
    try {
      model = models::LoadModel(config, device);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kNetwork) throw;
      GTEST_SKIP() << error.what();
    }
  }

  const models::AdaptedModel& Weights() const {
    return std::get<models::AdaptedModel>(model->weights);
  }

  std::optional<models::Model> model;
};

TEST_F(DefaultModel, ExtractionScores) {
  size_t compared = 0;
  for (const OrderedJson& row : ReadJsonLines(SharedPath("default-model/extract.jsonl"))) {
    if (!row.contains("first_pass")) continue;
    const OrderedJson& expected = row["first_pass"];
    const std::string text = row["text"];
    const nn::Sequence sequence = Prompt(Weights(), text, Task::FromSchema(row["schema"].dump()));
    ASSERT_EQ(sequence.ids, expected["ids"].get<Ints>());
    ASSERT_EQ(sequence.positions, expected["positions"].get<Ints>());

    const std::vector<text::Token> tokens = Weights().tokenizer.Encode(text);
    nn::Output rows = Encode(Weights().extractor, sequence);
    const analysis::adapted::SpanScorer scorer(Weights(), *query, {query->body}, tokens,
                                               rows.From(sequence.outputs.size() - tokens.size()));
    for (size_t label = 0; label < expected["start"].size(); ++label) {
      const size_t count = std::ranges::count(expected["segments"].get<Ints>(), label + 1);
      const auto edges = scorer.ScoreEdges(std::exchange(rows, rows.From(count)), count);
      for (size_t i = 0; i < tokens.size(); ++i) {
        if (expected["start"][label][i].is_null()) continue;
        EXPECT_NEAR(edges.starts[i], expected["start"][label][i], 5e-3);
        EXPECT_NEAR(edges.ends[i], expected["end"][label][i], 5e-3);
      }
    }
    ++compared;
  }
  EXPECT_EQ(compared, 4);
}

TEST_F(DefaultModel, ClassificationScores) {
  config.classify_window = 1000;
  for (const OrderedJson& row : ReadJsonLines(SharedPath("default-model/classify.jsonl"))) {
    const std::string text = row["text"];
    std::vector<Label> labels;
    for (const OrderedJson& wording : row["wordings"]) labels.push_back({wording});
    const nn::Sequence sequence =
        Prompt(Weights(), text, Task::FromLabels(labels, TaskKind::kClassify));
    ASSERT_EQ(sequence.ids, row["ids"].get<Ints>());
    ASSERT_EQ(sequence.positions, row["positions"].get<Ints>());
    const nn::Output rows = Encode(Weights().classifier, sequence);
    for (size_t i = 0; i < labels.size(); ++i) {
      EXPECT_NEAR(
          device.kernels.dot(Weights().score_weights, rows[i].data()) + Weights().score_bias,
          row["scores"][i], 5e-3);
    }
  }
}

TEST_F(Conformance, RexLogits) {
  SKIP_WITHOUT_SHARED("rex-tiny");
  const TemporaryFolder cache;
  config.cache_dir = cache.path();
  config.model = SharedPath("rex-tiny/model");
  const models::Model model = models::LoadModel(config, device);
  const auto& rex = std::get<models::RexModel>(model.weights);
  size_t compared = 0;
  for (const OrderedJson& row : ReadJsonLines(SharedPath("rex-tiny/cases.jsonl"))) {
    if (!row.contains("first_pass")) continue;
    const OrderedJson& expected = row["first_pass"];
    const std::string text = row["text"];
    nn::Sequence sequence = Prompt(rex, text, Task::FromSchema(row["schema"].dump()));
    ASSERT_EQ(sequence.ids, expected["input_ids"].get<Ints>());
    ASSERT_EQ(sequence.positions, expected["position_ids"].get<Ints>());

    sequence.outputs.clear();
    sequence.Read({0, sequence.size()});
    const analysis::rex::Links links(rex, device.kernels, {}, sequence,
                                     Encode(rex.encoder, sequence));
    for (size_t i = 0; i < sequence.size(); ++i) {
      for (size_t j = 0; j < sequence.size(); ++j)
        ASSERT_NEAR(links.Pair(i, j), expected["logits"][i][j], 1e-3);
    }
    ++compared;
  }
  EXPECT_EQ(compared, 8);
}

}  // namespace
}  // namespace xiyi::testing
