#include "analysis/learning/selection.h"

#include <gmock/gmock.h>

#include <numeric>

#include "analysis/learning/keywords.h"
#include "support/random.h"

namespace xiyi::learning {
namespace {

using ::testing::AnyOf;
using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;

const std::vector<std::string> kTexts = {"发票怎么开",     "我要开发票",  "电子发票在哪里开",
                                         "发票抬头开错了", "密码忘记了",  "修改密码",
                                         "密码不对",       "hello there", "天气真好"};

Similarities ByWords(std::span<const std::string> texts) {
  const Vocabulary vocabulary(texts, 1000);
  std::vector<Features> features(texts.size());
  for (size_t i = 0; i < texts.size(); ++i) features[i].words = vocabulary.Of(texts[i]);
  return {features, vocabulary.size(), kernels::KernelsFor(kernels::ChooseIsa())};
}

std::vector<size_t> Places(size_t count) {
  std::vector<size_t> places(count);
  std::iota(places.begin(), places.end(), 0);
  return places;
}

TEST(PickRepresentatives, TakesOneOfEachKindBeforeASecond) {
  const std::vector<float> even(kTexts.size(), 1);
  const std::vector<float> none(kTexts.size());
  EXPECT_THAT(PickRepresentatives(ByWords(kTexts), even, none, 2),
              ElementsAre(AnyOf(0, 1, 2, 3), AnyOf(4, 5, 6)));
  EXPECT_THAT(PickRepresentatives(ByWords(kTexts), even, none, 99),
              ::testing::UnorderedElementsAreArray(Places(kTexts.size())));
}

TEST(PickRepresentatives, PrefersTheDoubtfulAndTheUncovered) {
  std::vector<float> weights(kTexts.size(), 0.2F);
  weights[8] = 1;
  std::vector<float> covered(kTexts.size());
  std::fill_n(covered.begin(), 4, 0.9F);
  EXPECT_THAT(PickRepresentatives(ByWords(kTexts), weights, covered, 2),
              ElementsAre(8, AnyOf(4, 5, 6)));
}

TEST(Cluster, GroupsLikeTextsAndNamesTheirWords) {
  const auto groups = Cluster(ByWords(kTexts), Places(kTexts.size()));
  ASSERT_THAT(groups, ElementsAre(UnorderedElementsAre(0, 1, 2, 3), UnorderedElementsAre(4, 5, 6)));
  const Keywords keywords(kTexts);
  EXPECT_THAT(keywords.Of(groups[0], 1), ElementsAre("发票"));
  EXPECT_THAT(keywords.Of(groups[1], 5), ElementsAre("密码"));
}

TEST(Cluster, EndsOnTiesAndPutsNoTextInTwoGroups) {
  testing::Random random(4);
  for (int round = 0; round < 100; ++round) {
    std::vector<std::string> texts(random.Below(25));
    for (std::string& text : texts) text = Normalised(random.Text(2));
    std::vector<int> seen(texts.size());
    for (const std::vector<size_t>& group : Cluster(ByWords(texts), Places(texts.size()))) {
      EXPECT_GE(group.size(), 3);
      for (const size_t text : group) ASSERT_EQ(++seen[text], 1);
    }
  }
}

}  // namespace
}  // namespace xiyi::learning
