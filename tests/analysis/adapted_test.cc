#include "analysis/adapted/spans.h"
#include "analysis/bracket_model.h"
#include "support/errors.h"
#include "support/random.h"

namespace xiyi::testing {
namespace {

using analysis::adapted::Candidate;
using ::testing::ElementsAre;

using Extraction = BracketModel;

TEST_F(Extraction, BuildsThePromptThatTheAdapterWasTrainedOn) {
  Ask("好", Task::FromSchema(R"({"甲":null,"丙丁":null})"));
  const int32_t space = model.tokenizer.WordStartId();
  EXPECT_THAT(passes[0].ids, ElementsAre(1, 1, space, Id("甲"), 1, space, Id("丙"), Id("丁"), 2,
                                         space, Id("好"), 2));
  EXPECT_THAT(passes[0].positions, ElementsAre(0, 1, 2, 3, 1, 2, 3, 4, 5, 6, 7, 8));
}

TEST_F(Extraction, GivesByteAndCodePointOffsetsInTheTextsOrder) {
  EXPECT_EQ(Ask(std::string("😡\0\xFF「a」[SEP]《b》", 25), flat), "乙:「a」 甲:《b》");
  EXPECT_EQ(std::tuple(results[1].start_pos, results[1].end_pos, results[1].start_char,
                       results[1].end_char),
            std::tuple(18, 25, 11, 14));
  EXPECT_EQ(std::ranges::count(passes[0].ids, model.special.sep), 2) << "a typed [SEP] is text";
  EXPECT_EQ(Ask(" \n", flat), "");
}

TEST_F(Extraction, ReportsEverySpanOfALongTextOnce) {
  Random random(7);
  for (const char* gap : {"。", "，", "好", " "}) {
    std::string text;
    std::string expected;
    for (int i = 0; i < 60; ++i) {
      // Some are longer than the overlap, so that no window sees them whole.
      const std::string span = "《" + Repeat("商", random.Below(i % 10 == 0 ? 80 : 8)) + "》";
      text += Repeat("的", random.Below(50)) + span + gap;
      expected += (i == 0 ? "甲:" : " 甲:") + span;
    }
    EXPECT_EQ(Ask(text, flat), expected) << gap;
  }
}

TEST_F(Extraction, LooksForChildrenNearTheirParent) {
  const std::string filler = Repeat("的的的的的的的的的。", 20);
  const std::string text =
      "《a》「b」。" + filler + "「c」。《d》。" + filler + "「e」。" + filler + "《f》。" + filler;
  EXPECT_EQ(Ask(text, nested), "甲:《a》(乙:「b」) 甲:《d》(乙:「c」) 甲:《f》");
  EXPECT_THAT(std::span(passes.back().ids).first(6),
              ElementsAre(1, model.tokenizer.WordStartId(), Id("甲"), Id(":"),
                          model.tokenizer.WordStartId(), Id("《")));
  Ask(Repeat(text, 3), nested);
  const size_t tokens = Tokens();
  Ask(Repeat(text, 30), nested);
  EXPECT_LT(Tokens(), 11 * tokens);
}

TEST_F(Extraction, MarksTheParentsPlaceAndNamesEveryAncestor) {
  model.marks_parents = true;
  EXPECT_EQ(Ask("好《a》「b」《a》", Task::FromSchema(R"({"甲":{"乙":{"丙":null}}})")),
            "甲:《a》(乙:「b」) 甲:《a》(乙:「b」)");
  ASSERT_EQ(passes.size(), 5);
  const auto text_of = [&](size_t pass) {
    const auto [first, end] = passes[pass].segments.back().tokens;
    return std::vector(&passes[pass].ids[first + 3], &passes[pass].ids[end - 1]);
  };
  const auto ids = [&](std::initializer_list<const char*> characters) {
    std::vector<int32_t> all(characters.size());
    std::ranges::transform(characters, all.begin(), [&](const char* one) { return Id(one); });
    return all;
  };
  EXPECT_EQ(text_of(1), ids({"«", "《", "a", "》", "»", "「", "b", "」", "《", "a", "》"}));
  EXPECT_EQ(text_of(2), ids({"《", "a", "》", "「", "b", "」", "«", "《", "a", "》", "»"}));
  EXPECT_EQ(text_of(4),
            ids({"《", "a", "》", "«", "「", "b", "」", "»", "‹", "《", "a", "》", "›"}));
  const std::span prefix = std::span(passes[4].ids).first(passes[4].segments[0].tokens.end);
  EXPECT_THAT(prefix, ::testing::IsSupersetOf({Id("甲"), Id("a"), Id("乙"), Id("b")}));
}

TEST_F(Extraction, AnEarlierAdapterGetsNoMarks) {
  Ask("《a》「b」《a》", nested);
  ASSERT_EQ(passes.size(), 3);
  EXPECT_EQ(passes[1].ids, passes[2].ids);
}

TEST_F(Extraction, SharesManyLabelsAmongPasses) {
  std::vector<Label> labels;
  labels.reserve(200);
  for (int i = 0; i < 199; ++i) labels.push_back({std::to_string(i)});
  labels.push_back({"LAST", "甲"});
  EXPECT_EQ(Ask("《a》", Task::FromLabels(labels, TaskKind::kExtract)), "LAST:《a》");
  EXPECT_EQ(passes.size(), 5);
}

TEST_F(Extraction, HonoursThresholdAndTop) {
  options.top = 1;
  EXPECT_EQ(Ask("「a」《b》", flat), "乙:「a」");
  options = {};
  strength = 50;  // A start score of about -0.7.
  EXPECT_EQ(Ask("《a》", flat), "");
  options.threshold = 0.3F;
  EXPECT_EQ(Ask("《a》", flat), "甲:《a》");
  EXPECT_NEAR(results[0].confidence, 0.34, 0.01);
}

TEST_F(Extraction, RefusesTooWideAFanOutBeforeItsPasses) {
  config.limits.max_fan_out = 2;
  EXPECT_THAT([&] { Ask("《a》《b》《c》", nested); },
              FailsWith(ErrorCode::kLimitExceeded, "max_fan_out"));
  EXPECT_EQ(passes.size(), 1);
  config.limits.max_spans = 2;
  EXPECT_THAT([&] { Ask("《a》《b》《c》", flat); },
              FailsWith(ErrorCode::kLimitExceeded, "max_spans"));
  EXPECT_EQ(Ask("《a》《b》《c》" + Repeat("的", 1000), flat), "甲:《a》 甲:《b》 甲:《c》");
}

TEST_F(Extraction, MovesEdgesIntoTheirTokensButKeepsACharacter) {
  const analysis::Query query("商品的退款", flat, {}, config, device.kernels);
  const std::vector<text::Token> tokens = model.tokenizer.Encode(query.text);
  ASSERT_EQ(tokens.size(), 4) << "▁ 商品 的 退款";
  const std::vector<float> weights(models::kTrims * models::kExtractWidth);
  const std::vector<float> most = {0, 1, 2, 3};
  const auto span_between = [&](size_t first, size_t last) {
    std::vector<float> rows(tokens.size() * 768, 1);
    analysis::adapted::SpanScorer scorer(model, query, {query.body}, tokens, {rows.data(), 768});
    analysis::adapted::SpanScorer::Edges edges{std::vector(4, -1.0F), std::vector(4, -1.0F)};
    edges.starts[first] = edges.ends[last] = 1;
    const std::vector<Candidate> found = scorer.SpansOf(edges);
    return found.empty() ? "" : found[0].span.In(query.text);
  };
  EXPECT_EQ(span_between(1, 3), "商品的退款") << "an adapter with no such head trims nothing";
  model.start_trim = {weights, most};
  EXPECT_EQ(span_between(1, 3), "品的退款");
  EXPECT_EQ(span_between(2, 3), "的退款");
  model.end_trim = {weights, most};
  EXPECT_EQ(span_between(1, 3), "品的退");
  EXPECT_EQ(span_between(1, 1), "");
}

TEST_F(Extraction, ASpanNeverBeginsOrEndsWithALoneSpace) {
  const analysis::Query query("a b", flat, {}, config, device.kernels);
  const std::vector<text::Token> tokens = model.tokenizer.Encode(query.text);
  std::vector<float> rows(tokens.size() * 768, 1);
  const nn::Output output{rows.data(), 768};
  const analysis::adapted::SpanScorer scorer(model, query, {query.body}, tokens, output);
  const auto edges = scorer.ScoreEdges(output, 1);
  const auto never = ::testing::Lt(-1e30F);
  EXPECT_THAT(edges.starts, ElementsAre(never, ::testing::Gt(0), never, ::testing::Gt(0)));
  EXPECT_EQ(edges.ends, edges.starts);
}

TEST(Candidates, AreTakenByTotalAndALowerThresholdOnlyAdds) {
  const std::vector<Candidate> kept = analysis::adapted::KeepDisjoint(
      {{{0, 4}, 3, 9}, {{2, 6}, 1, 12}, {{6, 8}, 1, 3}, {{0, 9}, -1, 50}, {{0, 2}, -2, 1}});
  std::vector<size_t> edges;
  for (const Candidate& candidate : kept)
    edges.insert(edges.end(), {candidate.span.begin, candidate.span.end});
  EXPECT_THAT(edges, ElementsAre(0, 2, 2, 6, 6, 8));
}

// A model for which a class scores -1, plus 2 for each time that its first character is in the
// text.
class Classification : public ::testing::Test, protected JobRunner<models::AdaptedModel> {
 protected:
  Classification()
      : JobRunner(TinyModel::Adapted(),
                  [](const nn::Sequence& sequence, uint32_t token, std::span<float> row) {
                    const std::span text(sequence.ids.data(), sequence.segments[0].tokens.end);
                    row[0] = static_cast<float>(std::ranges::count(text, sequence.ids[token + 2]));
                  }) {
    weights_[0] = 2;
    model.score_weights = weights_;
    model.score_bias = -1;
  }

  std::array<float, 128> weights_{};
};

TEST_F(Classification, IsASoftmaxInWhichTheCatchAllScoresZero) {
  const Task task = Task::FromClassList("甲,乙,其他");
  EXPECT_EQ(Ask("乙乙甲", task), "乙");
  EXPECT_NEAR(results[0].confidence, std::exp(3) / (std::exp(3) + std::exp(1) + 1), 1e-6);
  EXPECT_EQ(results[0].end_char, 3);
  EXPECT_EQ(passes[0].outputs.size(), 2);
  EXPECT_EQ(Ask("好", task), "其他");
  EXPECT_EQ(Ask("", task), "");
  options.top = 5;
  EXPECT_EQ(Ask("乙乙甲", task), "乙 甲 其他");
  options.threshold = 0.9F;
  EXPECT_EQ(Ask("乙乙甲", task), "");
}

TEST_F(Classification, HugeScoresStayFinite) {
  for (const float bias : {-500.0F, 500.0F}) {
    model.score_bias = bias;
    EXPECT_EQ(Ask("乙", Task::FromClassList("甲,乙")), "乙");
    EXPECT_NEAR(results[0].confidence, analysis::Sigmoid(2), 1e-4);
  }
}

TEST_F(Classification, JudgesEachClassAloneWhenSeveralMayHold) {
  const Task task = Task::FromClassList("甲,乙,丙,其他", true);
  EXPECT_EQ(Ask("甲丙丙", task), "丙 甲");
  EXPECT_NEAR(results[1].confidence, analysis::Sigmoid(1), 1e-6);
  EXPECT_EQ(Ask("好", task), "其他");
  EXPECT_EQ(Ask("好", Task::FromClassList("甲")), "") << "a lone class can be denied";
}

TEST_F(Classification, ScoresAllLevelsInOnePass) {
  const Task task = Task::FromClassList("甲>好,甲>坏,乙>丙,乙>丁,乙>其他");
  EXPECT_EQ(Ask("乙丁好好好", task), "乙(丁)");
  EXPECT_EQ(passes.size(), 1);
  EXPECT_EQ(Ask("乙", task), "乙(其他)");
}

TEST_F(Classification, AThresholdAppliesToTheWholePath) {
  for (const bool multi : {false, true}) {
    const Task task = Task::FromClassList("甲>好,甲>坏,其他", multi);
    options.threshold.reset();
    ASSERT_EQ(Ask("甲好", task), "甲(好)");
    const float path = results[0].confidence * results[1].confidence;
    ASSERT_GT(std::min(results[0].confidence, results[1].confidence), path + 0.01F);
    options.threshold = path - 0.005F;
    EXPECT_EQ(Ask("甲好", task), "甲(好)");
    options.threshold = path + 0.005F;
    EXPECT_EQ(Ask("甲好", task), "甲");
  }
}

TEST_F(Classification, ReadsAllWindows) {
  const std::string text = Repeat("的的的的的的的的的。", 500) + "乙乙乙。";
  EXPECT_EQ(Ask(text, Task::FromClassList("甲,乙")), "乙");
  EXPECT_EQ(Ask("甲。" + text, Task::FromClassList("甲,乙,丙", true)), "乙 甲");
}

}  // namespace
}  // namespace xiyi::testing
