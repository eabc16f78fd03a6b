#include "service/quality/coverage.h"

#include <gmock/gmock.h>

#include <cmath>

#include "quality/labelled_rows.h"
#include "service/quality/scoreboard.h"
#include "service/quality/statistics.h"
#include "support/random.h"

namespace xiyi::testing {
namespace {

using quality::Coverage;

Coverage OfChoices(const std::vector<Coverage::Item>& items) {
  Coverage coverage;
  for (const Coverage::Item& item : items) coverage.AddChoice({&item, 1});
  return coverage;
}

TEST(Coverage, EachThresholdKeepsTheRowsThatItIsReportedWith) {
  Random random(17);
  for (size_t round = 0; round < 200; ++round) {
    std::vector<Coverage::Item> items;
    for (size_t count = 1 + random.Below(60); count > 0; --count) {
      // Ties, round numbers, and floats that are next to each other.
      float confidence = static_cast<float>(random.Below(21)) / 20;
      for (size_t step = random.Below(3); step > 0; --step)
        confidence = std::nextafter(confidence, 0.F);
      items.push_back({confidence, static_cast<float>(random.Below(100)) < 130 * confidence});
    }
    const OrderedJson report = OfChoices(items).Report(0.8);
    OrderedJson points = report["points"];
    ASSERT_EQ(points[0]["kept"], items.size());
    if (!report["reached"].is_null()) points.push_back(report["reached"]);
    for (const OrderedJson& point : points) {
      const auto threshold = static_cast<float>(std::stod(point["threshold"].dump()));
      size_t kept = 0;
      double right = 0;
      for (const Coverage::Item& item : items) {
        kept += item.confidence >= threshold ? 1 : 0;
        right += item.confidence >= threshold && item.right ? 1 : 0;
      }
      ASSERT_EQ(point["kept"], kept) << point;
      ASSERT_EQ(point["precision"], quality::RoundedShare(right, kept)) << point;
    }
  }
}

TEST(Coverage, FewRowsReachNothingAndOnlyManyAssureIt) {
  const auto report = [](size_t right) {
    std::vector<Coverage::Item> items(right, {0.875F, true});
    items.resize(right + 20, {0.5F, false});
    return OfChoices(items).Report(0.9);
  };
  EXPECT_TRUE(report(9)["reached"].is_null());
  EXPECT_EQ(report(10)["reached"]["threshold"], 0.87);
  EXPECT_TRUE(report(34)["assured"].is_null());
  EXPECT_EQ(report(35)["assured"]["kept"], 35);
  // The wrong rows tie, so no threshold takes the three that the target would allow.
  EXPECT_EQ(report(35)["reached"]["kept"], 35);
}

TEST(Coverage, ASubclassCountsByItsPathAndARowThatWasCutShortIsNotKept) {
  const auto row = Labelled(R"({"text":"x","label":"a>b"})", Task::FromClassList("a>b,a>c,d"));
  const auto found = [](const char* type, float confidence, int parent) {
    return ExtractionResult{.type = type, .text = "", .confidence = confidence, .parent = parent};
  };
  quality::Scoreboard board(0, 0.3F);
  board.Add(row, {found("a", 0.75F, -1), found("b", 0.5F, 0)});
  board.Add(row, {found("a", 0.5F, -1)});
  const OrderedJson coverage = board.Report()["coverage"];
  ASSERT_EQ(coverage["points"].size(), 1);
  EXPECT_EQ(coverage["points"][0]["threshold"], 0.37);
  EXPECT_EQ(coverage["points"][0]["share"], 0.5);
  EXPECT_EQ(coverage["points"][0]["precision"], 1);
}

}  // namespace
}  // namespace xiyi::testing
