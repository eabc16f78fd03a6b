#include "service/quality/scoreboard.h"

#include <gmock/gmock.h>

#include "quality/labelled_rows.h"
#include "service/quality/parallel.h"
#include "support/random.h"

namespace xiyi::testing {
namespace {

ExtractionResult Found(const std::string& type, std::string_view text, const std::string& words,
                       float confidence, int parent = -1) {
  const size_t start = text.rfind(words);
  return {.type = type,
          .text = words,
          .confidence = confidence,
          .start_pos = start,
          .end_pos = start + words.size(),
          .parent = parent};
}

TEST(Scoreboard, ScoresSpansExactlyAndByOverlapOfCharacters) {
  const auto row =
      Labelled(R"({"text":"甲乙丙丁，戊ab，己庚辛","spans":[{"type":"A","start":0,"end":4},
      {"type":"A","start":5,"end":8},{"type":"B","start":9,"end":12}]})",
               Task::FromSchema(R"(["A","B"])"));
  quality::Scoreboard board(1);
  // Both halves overlap enough, but only one may count. 戊 is most of its answer's bytes.
  board.Add(row, {Found("A", row.text, "甲乙", 0.6F), Found("A", row.text, "丙丁", 0.7F),
                  Found("A", row.text, "戊", 0.6F), Found("B", row.text, "己庚辛", 0.9F)});
  const OrderedJson report = board.Report();
  EXPECT_EQ(report["exact"]["precision"], 0.25);
  EXPECT_EQ(report["exact"]["recall"], 0.3333);
  EXPECT_EQ(report["overlap"]["f1"], 0.5714);
  EXPECT_EQ(report["labels"][0]["overlap"]["recall"], 0.5);
  EXPECT_EQ(report["labels"][1]["exact"]["f1"], 1);
  EXPECT_EQ(report["calibration"]["error"], 0.5);
  EXPECT_EQ(report["mistakes"][0]["wrong"].size(), 3);
  EXPECT_EQ(report["mistakes"][0]["missed"][1]["text"], "戊ab");
}

TEST(Scoreboard, AccuracyIsOfTheBestClassAtTheLabelledDepth) {
  quality::Scoreboard board(0);
  board.Add(Labelled(R"({"text":"x","label":"a"})", Task::FromClassList("a>b,a>c,d")),
            {Found("a", "", "", 0.7F), Found("b", "", "", 0.9F, 0), Found("d", "", "", 0.3F)});
  EXPECT_EQ(board.Report()["accuracy"], 1);
  EXPECT_EQ(board.Report()["found"], 2);
}

TEST(Scoreboard, AWrongSubclassHasItsWholePathsConfidence) {
  quality::Scoreboard board(1);
  board.Add(Labelled(R"({"text":"x","label":"a>c"})", Task::FromClassList("a>b,a>c,d")),
            {Found("a", "", "", 0.5F), Found("b", "", "", 0.8F, 0)});
  EXPECT_EQ(board.Report()["mistakes"][0]["wrong"],
            OrderedJson::parse(R"([{"type":"a>b","confidence":0.4}])"));
}

TEST(Scoreboard, AChildCountsOnlyUnderItsOwnParent) {
  const auto row = Labelled(R"({"text":"甲去买菜，乙去做饭","spans":[{"type":"A","start":0,"end":4},
      {"type":"B","start":0,"end":1,"parent":0}]})",
                            Task::FromSchema(R"({"A":{"B":null}})"));
  for (const auto& [parent, f1] : {std::pair("甲去买", 1), {"乙去做饭", 0}}) {
    quality::Scoreboard board(0);
    board.Add(row, {Found("A", row.text, parent, 1), Found("B", row.text, "甲", 1, 0)});
    EXPECT_EQ(board.Report()["labels"][1]["exact"]["f1"], f1);
  }
}

TEST(Scoreboard, ARelationCountsOnceAndWithoutItsSubject) {
  const auto row = Labelled(R"({"text":"甲买乙，甲","relations":[
      {"subject":"甲","subject_type":"S","predicate":"p","object":"乙","object_type":"O"}]})",
                            Task::FromSchema(R"json({"S":{"p(O)":null}})json"));
  quality::Scoreboard board(0);
  board.Add(row, {Found("S", "甲", "甲", 1), Found("p(O)", row.text, "乙", 1, 0),
                  Found("S", row.text, "甲", 1), Found("p(O)", row.text, "乙", 1, 2)});
  EXPECT_EQ(board.Report()["found"], 1);
  EXPECT_EQ(board.Report()["exact"]["f1"], 1);
}

TEST(Scoreboard, GivesAccuracyConfusionAndTheMostConfidentMistakes) {
  const auto row = Labelled(R"({"text":"x","label":"a"})", Task::FromClassList("a,b"));
  quality::Scoreboard board(1);
  for (int i = 0; i < 7; ++i) board.Add(row, {Found("a", "x", "x", 0.9F)});
  for (const float confidence : {0.6F, 0.8F}) board.Add(row, {Found("b", "x", "x", confidence)});
  board.Add(row, {});
  const OrderedJson report = board.Report();
  EXPECT_EQ(report["accuracy"], 0.7);
  EXPECT_EQ(report["accuracy_interval"].dump(), "[0.3968,0.8922]") << "Wilson's for 7 of 10";
  EXPECT_EQ(report["confusion"].dump(), R"({"a":{"":1,"a":7,"b":2}})");
  EXPECT_EQ(report["mistakes"][0]["wrong"].dump(), R"([{"type":"b","confidence":0.8}])");
}

TEST(Ratio, ItsIntervalCoversTheTruthWhenARowsSpansFailTogether) {
  Random random(5);
  int covered = 0;
  for (int sample = 0; sample < 1000; ++sample) {
    quality::Ratio ratio;
    for (int row = 0; row < 60; ++row) {
      const size_t spans = 1 + random.Below(8);
      ratio.AddRow(random.Below(10) < 7 ? spans : 0, spans);
    }
    covered += ratio.interval().low <= 0.7 && 0.7 <= ratio.interval().high ? 1 : 0;
  }
  EXPECT_NEAR(covered, 950, 25);
}

// The scores are those of sacrebleu 2.6.0.
TEST(ChrfTest, EqualsTheReferenceImplementation) {
  using quality::Chrf;
  EXPECT_NEAR(Chrf("The cat sat on the mat.", "A cat was on the mat.").score(), 54.342947, 1e-6);
  EXPECT_NEAR((Chrf("请取消 订单", "请把订单取消") += Chrf("ok then", "ok")).score(), 25.378515,
              1e-6);
  EXPECT_NEAR(Chrf("aaaa", "aa").score(), 78.125, 1e-6);
  EXPECT_EQ(Chrf("", "a").score(), 0);
  EXPECT_EQ(Chrf().score(), 0);
}

}  // namespace
}  // namespace xiyi::testing
