#include <gmock/gmock.h>

#include "analysis/adapted/wordings.h"
#include "analysis/job_runner.h"

namespace xiyi::testing {
namespace {

// A model for which a class that begins with 丁 scores `of_marked`, and any other -1.
class ManyClasses : public ::testing::Test, protected JobRunner<models::AdaptedModel> {
 protected:
  ManyClasses()
      : JobRunner(TinyModel::Adapted(),
                  [this](const nn::Sequence& sequence, uint32_t token, std::span<float> row) {
                    row[0] = sequence.ids[token + 2] == Id("丁") ? of_marked : -1;
                  }) {
    weights[0] = 1;
    model.score_weights = weights;
    model.score_bias = 0;
    // 甲 and 乙 mean the same.
    std::ranges::sort(ids);
    vectors[0] = 1;
    vectors[models::kWordWidth] = 1;
    model.words = {ids, vectors};
  }

  static std::vector<Label> Numbered(int count) {
    std::vector<Label> labels(count);
    for (int i = 0; i < count; ++i) labels[i].name = std::to_string(i);
    return labels;
  }

  static Task Among(int others, const std::string& name, bool multi = false) {
    std::vector<Label> labels = Numbered(others);
    labels.push_back({name});
    return Task::FromLabels(labels, TaskKind::kClassify, multi);
  }

  size_t ClassesRead() const {
    size_t count = 0;
    for (const nn::Sequence& sequence : passes) count += sequence.labels.size();
    return count;
  }

  float of_marked = 3;
  std::vector<float> weights = std::vector<float>(model.score_weights.size());
  std::vector<int32_t> ids = {Id("甲"), Id("乙")};
  std::vector<float> vectors = std::vector<float>(2 * models::kWordWidth);
};

TEST_F(ManyClasses, ANameInTheTextOrAWordLikeItCounts) {
  EXPECT_EQ(Ask("的商品", Task::FromClassList("退款,甲,商品")), "商品");
  EXPECT_EQ(Ask("的乙", Task::FromClassList("退款,甲,商品")), "甲");
  model.words = {};
  EXPECT_EQ(Ask("的商品", Task::FromClassList("退款,甲,商品")), "退款") << "an earlier adapter";
}

TEST_F(ManyClasses, OnlyTheShortlistIsReadIfOneOfItFits) {
  for (const int others : {80, 800}) {
    EXPECT_EQ(Ask("的商品", Among(others, "丁商品")), "丁商品");
    EXPECT_EQ(ClassesRead(), config.shortlist);
  }
}

TEST_F(ManyClasses, TheRestAreReadIfNoneFits) {
  EXPECT_EQ(Ask("的商品", Among(80, "丁")), "丁");
  EXPECT_EQ(ClassesRead(), 81);
}

TEST_F(ManyClasses, AllAreReadWhereAnyMightBeWanted) {
  Ask("的商品", Among(80, "丁商品", true));
  EXPECT_EQ(ClassesRead(), 81);
  options.top = 81;
  Ask("的商品", Among(80, "丁商品"));
  EXPECT_EQ(ClassesRead(), 81);
  options.top = 0;
  config.shortlist = 0;
  Ask("的商品", Among(80, "丁商品"));
  EXPECT_EQ(ClassesRead(), 81);
}

TEST_F(ManyClasses, SubclassesAreReadUnderTheLikeliestParents) {
  std::vector<Label> parents = Numbered(10);
  parents[7].name = "丁";
  for (Label& parent : parents) {
    parent.children = Numbered(8);
    parent.children[5].name = "丁好";
  }
  EXPECT_EQ(Ask("的", Task::FromLabels(parents, TaskKind::kClassify)), "丁(丁好)");
  EXPECT_EQ(ClassesRead(), 10 + 3 * 8);
}

TEST_F(ManyClasses, ALiveChatIsReadOnlyInItsLastWindow) {
  options.conversation = true;
  const Task task = Among(80, "丁商品");
  const std::string chat = Repeat("客户：商品好的\n客服：好的好的\n", 300);
  EXPECT_EQ(Ask(chat, task), "丁商品");
  const size_t whole = Tokens();
  EXPECT_EQ(Ask(chat + "客户：退款商品", task), "丁商品");
  EXPECT_GT(Tokens(), 0);
  EXPECT_LT(Tokens(), whole / 5);
}

TEST_F(ManyClasses, AClaimAndAChoiceAmongFewHaveTheirOwnCalibration) {
  model.lone_offset = -4;
  model.few_scale = 0.5F;
  EXPECT_EQ(Ask("好", Task::FromClassList("丁,其他")), "其他");
  EXPECT_NEAR(results[0].confidence, analysis::Sigmoid(1), 1e-6);
  EXPECT_EQ(Ask("好", Task::FromClassList("丁,甲")), "丁");
  EXPECT_NEAR(results[0].confidence, analysis::Sigmoid(2), 1e-6);
  EXPECT_EQ(Ask("好", Task::FromClassList("丁,甲", true)), "丁");
  EXPECT_NEAR(results[0].confidence, analysis::Sigmoid(3), 1e-6);
}

TEST(Grades, AreReadWithTheirSubjectAndOnTheirScale) {
  const auto wordings = [](std::string_view schema, bool grades = true) {
    const Task task = Task::FromSchema(schema);
    std::vector<std::string> all;
    for (const Label& label : task.labels()) {
      all.push_back(analysis::adapted::ExplainedClass(label, task.labels(), grades));
    }
    return all;
  };
  using ::testing::ElementsAre;
  const std::string_view risk = R"({"labels":["高","低"],"subject":"风险"})";
  EXPECT_THAT(wordings(risk), ElementsAre("风险高", "风险低"));
  EXPECT_THAT(wordings(risk, false), ElementsAre("高", "低"));
  EXPECT_THAT(wordings(R"({"labels":["5分","3分","1分"],"subject":"满意度"})"),
              ElementsAre("满意度很高 5/5", "满意度中等 3/5", "满意度很低 1/5"));
  EXPECT_THAT(wordings(R"({"labels":["P1","P2"],"subject":"priority"})"),
              ElementsAre("priority P1", "priority P2"));
}

}  // namespace
}  // namespace xiyi::testing
