#include "analysis/opinion/doubt.h"

#include <gtest/gtest.h>

namespace xiyi::opinion {
namespace {

ExtractionResult Found(const char* type, float confidence, int parent = -1) {
  return {.type = type, .text = "", .confidence = confidence, .parent = parent};
}

bool Doubts(const Task& task, const std::vector<ExtractionResult>& probe,
            std::optional<float> threshold = {}) {
  Options options;
  options.ask_below = 0.8F;
  options.threshold = threshold;
  return Doubt(task, options).IsDoubtful(probe);
}

TEST(Doubt, JudgesTheBestClassByItsWholePath) {
  const Task task = Task::FromClassList("物流,售后>退货,售后>换货");
  EXPECT_FALSE(Doubts(task, {Found("物流", 0.8F), Found("售后", 0.2F), Found("退货", 0.5F, 1)}));
  EXPECT_TRUE(Doubts(task, {Found("物流", 0.79F)}));
  EXPECT_TRUE(Doubts(task, {Found("售后", 0.85F), Found("退货", 0.85F, 0)}));
  EXPECT_FALSE(Doubts(task, {Found("售后", 0.9F), Found("退货", 0.9F, 0)}));
  // A threshold has taken the class away, or its subclass.
  EXPECT_TRUE(Doubts(task, {}, 0.9F));
  EXPECT_TRUE(Doubts(task, {Found("售后", 0.95F)}, 0.9F));
}

TEST(Doubt, CountsWhatIsNearlyThereAndWhatIsBarelyThere) {
  for (const Task& task :
       {Task::FromClassList("甲,乙", true), Task::FromSchema(R"({"甲":null,"乙":null})")}) {
    EXPECT_FALSE(Doubts(task, {}));
    EXPECT_FALSE(Doubts(task, {Found("甲", 0.9F), Found("乙", 0.15F)}));
    EXPECT_TRUE(Doubts(task, {Found("甲", 0.9F), Found("乙", 0.15F)}, 0.1F));
    EXPECT_TRUE(Doubts(task, {Found("甲", 0.9F), Found("乙", 0.25F)}));
    EXPECT_TRUE(Doubts(task, {Found("乙", 0.25F)}));
    EXPECT_TRUE(Doubts(task, {Found("甲", 0.9F), Found("乙", 0.7F)}));
  }
}

TEST(Doubt, JudgesAChildSpanByItself) {
  const Task task = Task::FromSchema(R"({"甲":{"乙":null}})");
  EXPECT_FALSE(Doubts(task, {Found("甲", 0.85F), Found("乙", 0.85F, 0)}));
  EXPECT_TRUE(Doubts(
      task, {Found("甲", 0.9F), Found("乙", 0.9F, 0), Found("甲", 0.9F), Found("乙", 0.3F, 2)}));
}

}  // namespace
}  // namespace xiyi::opinion
