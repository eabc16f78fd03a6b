#include "analysis/tagging/crf.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "support/random.h"

namespace xiyi::testing {
namespace {

TEST(Crf, DrawsPathsAsOftenAsTheirProbabilitiesSay) {
  constexpr size_t kTags = 3;
  constexpr size_t kUnits = 4;
  Random random(1);
  const auto scores_of = [&](size_t count) {
    std::vector<float> scores(count);
    for (float& score : scores) score = static_cast<float>(random.Below(300)) / 100;
    return scores;
  };
  const std::vector<float> scores = scores_of(kUnits * kTags);
  std::vector<float> transitions = scores_of(kTags * kTags);
  transitions[2] = -1e4F;

  std::map<std::vector<uint8_t>, double> weights;
  double total = 0;
  for (size_t number = 0; number < kTags * kTags * kTags * kTags; ++number) {
    std::vector<uint8_t> tags(kUnits);
    double score = 0;
    size_t previous = 0;
    for (size_t unit = 0, rest = number; unit < kUnits; ++unit, rest /= kTags) {
      tags[unit] = static_cast<uint8_t>(rest % kTags);
      score += scores[unit * kTags + tags[unit]] + transitions[previous * kTags + tags[unit]];
      previous = tags[unit];
    }
    total += weights[tags] = std::exp(score + transitions[previous * kTags]);
  }

  const std::vector<tagging::Path> paths = tagging::DrawPaths(scores, transitions, kTags, 20'000);
  EXPECT_TRUE(std::ranges::is_sorted(paths, std::greater(), &tagging::Path::score));
  for (const tagging::Path& path : paths) {
    EXPECT_NEAR(path.score, std::log(weights[path.tags]), 1e-4);
    EXPECT_NEAR(path.share, weights[path.tags] / total, 0.01);
  }
}

TEST(Crf, HasOnePathOverNoUnits) {
  EXPECT_EQ(tagging::DrawPaths({}, std::vector<float>(4), 2, 10).size(), 1);
}

}  // namespace
}  // namespace xiyi::testing
