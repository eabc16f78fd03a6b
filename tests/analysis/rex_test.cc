#include "analysis/job_runner.h"
#include "analysis/rex/hint.h"
#include "support/errors.h"

namespace xiyi::testing {
namespace {

using ::testing::ElementsAre;

// A model for which a label that begins with 甲 is whatever stands in 《》, and 乙 in 「」. A
// marker links to a label as strongly as the label's first character is frequent in the text.
class Rex : public ::testing::Test, protected JobRunner<models::RexModel> {
 protected:
  Rex() : JobRunner(TinyModel::Rex(), std::bind_front(&Rex::Fill, this)) {
    for (size_t i = 0; i < identity_rope_.size(); i += 2) identity_rope_[i] = 1;
    model.rope_table = identity_rope_;
  }

  // Every logit is -2, plus what these dimensions add.
  enum : size_t { kBase, kStart, kEnd = kStart + 2, kToMarker = kEnd + 2, kFromMarker, kPair };

  void Fill(const nn::Sequence& sequence, uint32_t token, std::span<float> row) const {
    const std::span<float> u = row.first(64);
    const std::span<float> v = row.last(64);
    const std::span text = std::span(sequence.ids).subspan(sequence.second_type_begin);
    const int32_t id = sequence.ids[token];
    u[kBase] = 1;
    v[kBase] = -2;
    if (id == model.special.classify || id == model.special.multi_classify) {
      v[kToMarker] = u[kFromMarker] = 1;
      u.back() = v.back() = 3;
    }
    if (id == model.special.type) {
      u[kToMarker] = v[kFromMarker] =
          1.5F * static_cast<float>(std::ranges::count(text, sequence.ids[token + 1]));
    }
    for (const size_t kind : {0, 1}) {
      const int32_t open = Id(kind == 0 ? "《" : "「");
      if (id == model.special.type && sequence.ids[token + 1] == Id(kind == 0 ? "甲" : "乙")) {
        v[kStart + kind] = u[kEnd + kind] = 2;
      }
      // A closing bracket pairs with the opening one of the same ordinal in its window.
      const auto opened =
          std::count(sequence.ids.begin() + sequence.second_type_begin,
                     sequence.ids.begin() + std::max(token + 1, sequence.second_type_begin), open);
      const size_t pair = kPair + kind * 25 + opened % 25;
      if (id == open) u[kStart + kind] = u[pair] = 2;
      if (id == Id(kind == 0 ? "》" : "」")) v[kEnd + kind] = v[pair] = 2;
    }
  }

  std::vector<float> identity_rope_ = std::vector<float>(models::kRexSequenceTokens * 64);
  const Task flat = Task::FromSchema(R"({"甲":null,"乙":null})");
  const Task nested = Task::FromSchema(R"({"甲":{"乙":null}})");
};

TEST_F(Rex, WritesSortedLabelsWithRestartingPositions) {
  EXPECT_EQ(Ask("《a》", Task::FromSchema(R"({"甲":{"乙丙":null,"丁":null}})")), "甲:《a》");
  const models::SpecialTokens& special = model.special;
  EXPECT_THAT(passes[1].ids,
              ElementsAre(special.cls, special.prefix, Id("甲"), Id(":"), Id("《"), Id("a"),
                          Id("》"), special.type, Id("丁"), special.type, Id("乙"), Id("丙"),
                          special.sep, Id("《"), Id("a"), Id("》"), special.sep));
  EXPECT_THAT(passes[1].positions,
              ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 7, 8, 9, 10, 11, 12, 13, 14));
}

TEST_F(Rex, TypedMarkersAreText) {
  EXPECT_EQ(Ask("[CLASSIFY][TYPE][SEP]《a》", Task::FromSchema(R"({"甲[PREFIX]":null})")),
            "甲[PREFIX]:《a》");
  EXPECT_EQ(
      std::ranges::count_if(passes[0].ids, [&](int32_t id) { return id >= model.special.prefix; }),
      2);
}

TEST_F(Rex, CompatibleModeHonoursALeadingMarkerAndGivesWholePaths) {
  options.rex_compatible = true;
  EXPECT_EQ(Ask("[CLASSIFY]乙乙", flat), "乙");
  EXPECT_EQ(results[0].text, "[CLASSIFY]");
  EXPECT_EQ(Ask("乙乙[CLASSIFY]《a》", flat), "甲:《a》");
  EXPECT_EQ(Ask("《a》「b」「c」", nested), "甲:《a》(乙:「b」) 甲:《a》(乙:「c」)");
  EXPECT_EQ(Ask("《a》", nested), "");
}

TEST_F(Rex, ASpanInAnOverlapComesOnceAndOneAcrossItIsFound) {
  // The first window ends at token 504, and the second begins at 472.
  EXPECT_EQ(Ask(Repeat("的", 480) + "《a》" + Repeat("的", 100), flat), "甲:《a》");
  EXPECT_EQ(passes.size(), 2);
  const std::string span = "《" + Repeat("商", 90) + "》";
  EXPECT_EQ(Ask(Repeat("的", 440) + span + Repeat("的", 100), flat), "甲:" + span);
  EXPECT_EQ(passes.size(), 3);
}

TEST_F(Rex, NoLongLabelOrParentVanishes) {
  const std::string label = Repeat("甲", 250);
  EXPECT_EQ(Ask("《a》「b」", Task::FromLabels({{label}, {"乙"}}, TaskKind::kExtract)),
            label + ":《a》 乙:「b」");
  const std::string span = "《" + Repeat("商", 300) + "》";
  EXPECT_EQ(Ask(span + "「b」", nested), "甲:" + span + "(乙:「b」)");
  EXPECT_THAT(
      [&] {
        analysis::rex::CheckLabelLengths(model, {{"A", Repeat("甲", 253)}}, TaskKind::kExtract);
      },
      FailsWith(ErrorCode::kLimitExceeded, "\"A\" has 253"));
}

TEST_F(Rex, SharesManyLabelsAmongHintsThatFit) {
  std::vector<Label> labels = {{"甲"}};
  for (int i = 0; i < 199; ++i) labels.push_back({"丁" + std::to_string(i)});
  EXPECT_EQ(Ask(Repeat("的", 600) + "《a》", Task::FromLabels(labels, TaskKind::kExtract)),
            "甲:《a》");
  for (const nn::Sequence& pass : passes) {
    EXPECT_LE(pass.second_type_begin, 256);
    EXPECT_LE(pass.size(), 512);
  }
}

TEST_F(Rex, SearchesTheWholeTextForChildrenUnlessToldToStayNear) {
  const std::string text = "《a》「b」" + Repeat("的", 700) + "「c」《d》" + Repeat("的", 700);
  EXPECT_EQ(Ask(text, nested), "甲:《a》(乙:「b」 乙:「c」) 甲:《d》(乙:「b」 乙:「c」)");
  config.rex_children_near_parent = true;
  EXPECT_EQ(Ask(text, nested), "甲:《a》(乙:「b」) 甲:《d》(乙:「c」)");
  Ask(Repeat(text, 3), nested);
  const size_t tokens = Tokens();
  Ask(Repeat(text, 30), nested);
  EXPECT_LT(Tokens(), 11 * tokens);
}

TEST_F(Rex, ClassifiesByLinksAndFallsBackOnTheBestMean) {
  const Task task = Task::FromClassList("丙,丁");
  EXPECT_EQ(Ask("丁丁丙", task), "丁");
  EXPECT_NEAR(results[0].confidence, (analysis::Sigmoid(7) + 2 * analysis::Sigmoid(1)) / 3, 1e-4);
  EXPECT_EQ(Ask("丙", task), "丙");
  EXPECT_EQ(passes.size(), 1) << "the second round reuses the first's scores";
  EXPECT_EQ(Ask("丁好", Task::FromClassList("丙>坏,丙>商,丁>品,丁>好")), "丁(好)");
  EXPECT_EQ(Ask("", task), "");
  options.top = 2;
  EXPECT_EQ(Ask("丁丁丙", task), "丁 丙");
}

TEST_F(Rex, AThresholdAppliesToTheWholePath) {
  const Task task = Task::FromClassList("丙>坏,丙>商,丁>品,丁>好");
  ASSERT_EQ(Ask("丁好", task), "丁(好)");
  const float path = results[0].confidence * results[1].confidence;
  options.threshold = path - 0.005F;
  EXPECT_EQ(Ask("丁好", task), "丁(好)");
  options.threshold = path + 0.005F;
  EXPECT_EQ(Ask("丁好", task), "");
}

TEST_F(Rex, TheCatchAllHoldsWhenNoClassIsLinked) {
  EXPECT_EQ(Ask("丙", Task::FromClassList("丙,丁,其他")), "其他");
  EXPECT_NEAR(results[0].confidence, analysis::Sigmoid(0.5F), 1e-6);
  EXPECT_EQ(Ask("丙丙", Task::FromClassList("丙,丁,其他")), "丙");
  EXPECT_EQ(Ask("丙丙", Task::FromClassList("丙>好,丙>坏,丙>其他,丁")), "丙(其他)");
}

TEST_F(Rex, ClassifiesALongTextFromEveryTokenOfEveryWindow) {
  const std::string text = "丙丙丙丙" + Repeat("的", 2000) + "丁丁丁丁丁";
  EXPECT_EQ(Ask(text, Task::FromClassList("丙,丁,好", true)), "丁 丙");
  size_t read = 0;
  for (const nn::Sequence& pass : passes) read += pass.size() - pass.second_type_begin - 2;
  EXPECT_EQ(read, 2009);
  EXPECT_EQ(Ask(text + "好好", Task::FromClassList("丁>好,丁>坏,商")), "丁(好)");
}

}  // namespace
}  // namespace xiyi::testing
