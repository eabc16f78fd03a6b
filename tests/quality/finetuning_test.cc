#include <gmock/gmock.h>

#include "base/format.h"
#include "quality/labelled_rows.h"
#include "service/quality/general_texts.h"
#include "service/quality/retention.h"
#include "service/quality/training_rows.h"
#include "service/quality/verdict.h"

namespace xiyi::testing {
namespace {

using quality::LabelledRow;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const Task& Tickets() {
  static const Task task = Task::FromClassList("物流（丢件、错发）,发票,其他");
  return task;
}

LabelledRow Ticket(size_t number, std::string_view label) {
  return Labelled(Formatted(R"({{"text":"{}","label":"{}"}})", number, label), Tickets());
}

std::vector<ExtractionResult> Chosen(std::string label) {
  return {{.type = std::move(label), .text = "", .confidence = 0.9F}};
}

// Rows of the class `truth`, which the two models give these classes.
void AddTickets(quality::Comparison& comparison, size_t count, const char* truth,
                const char* before, const char* after) {
  for (size_t i = 0; i < count; ++i)
    comparison.Add(Ticket(i, truth), Chosen(before), Chosen(after));
}

quality::AskModel Always(const char* label) {
  return [label](std::span<const LabelledRow> rows) {
    return quality::RowResults(rows.size(), Chosen(label));
  };
}

TEST(DealFolds, SpreadsEachClassAndKeepsCopiesTogether) {
  std::vector<LabelledRow> rows;
  rows.reserve(13);
  for (size_t i = 0; i < 12; ++i) rows.push_back(Ticket(i, i % 3 == 0 && i > 0 ? "发票" : "物流"));
  rows.push_back(rows[1]);
  const std::vector<size_t> folds = quality::DealFolds(rows, 3);
  EXPECT_THAT((std::set{folds[3], folds[6], folds[9]}), ElementsAre(0, 1, 2));
  EXPECT_EQ(folds[12], folds[1]);
  EXPECT_EQ(std::count(folds.begin(), folds.end() - 1, 0), 4);

  std::vector<LabelledRow> test = {Ticket(1, "物流"), Ticket(99, "物流")};
  EXPECT_EQ(quality::DropSeen(test, rows), 1);
  EXPECT_EQ(test.front().text, "99");
}

TEST(PairedCounts, IsTheSignTestForClasses) {
  const auto chance = [](int gains, int losses) {
    quality::PairedCounts counts;
    for (int i = 0; i < gains; ++i) counts.AddRow({0, 2}, {1, 2});
    for (int i = 0; i < losses; ++i) counts.AddRow({1, 2}, {0, 2});
    counts.AddRow({1, 2}, {1, 2});
    return counts.Chance();
  };
  EXPECT_DOUBLE_EQ(chance(0, 0), 1);
  EXPECT_DOUBLE_EQ(chance(1, 0), 0.5);
  EXPECT_DOUBLE_EQ(chance(8, 2), 56.0 / 1024);
  EXPECT_DOUBLE_EQ(chance(2, 8), 56.0 / 1024);
  EXPECT_NEAR(chance(60, 40), 0.0284, 0.005);
}

TEST(Comparison, WantsMoreThanChance) {
  quality::Comparison comparison;
  AddTickets(comparison, 10, "物流", "物流", "物流");
  EXPECT_THAT(comparison.Objections(), ElementsAre(HasSubstr("no higher")));
  AddTickets(comparison, quality::Comparison::FewestRows(TaskKind::kClassify) - 1, "发票", "其他",
             "发票");
  EXPECT_THAT(comparison.Objections(), ElementsAre(HasSubstr("p = 0.06")));
  AddTickets(comparison, 1, "发票", "其他", "发票");
  EXPECT_THAT(comparison.Objections(), IsEmpty());
}

TEST(Comparison, LetsNoGainPayForALostLabel) {
  quality::Comparison comparison;
  AddTickets(comparison, 30, "物流", "其他", "物流");
  AddTickets(comparison, 4, "发票", "发票", "物流");
  EXPECT_THAT(comparison.Objections(), ElementsAre(R"(the F1 of "发票" falls from 1.00 to 0.00)"));
}

TEST(GeneralTexts, AreFoundByALabelsWording) {
  const quality::GeneralTexts general;
  const std::vector<std::string_view> texts = general.About({"发票"}, 12);
  ASSERT_EQ(texts.size(), 12);
  EXPECT_GE(std::ranges::count_if(
                texts, [](std::string_view text) { return text.find("票") != std::string::npos; }),
            6);
  EXPECT_EQ(general.About({.name = "否", .catch_all = true}, 32).size(), 32);
  EXPECT_THAT(general.About({"🙂\xFF"}, 12), IsEmpty());
}

TEST(Retention, GuardsClassesThatHaveNoRowsOrOnlyCorrections) {
  std::vector<LabelledRow> rows;
  rows.reserve(16);
  for (size_t i = 0; i < 16; ++i) rows.push_back(Ticket(i, i < 8 ? "发票" : "其他"));
  // It is right on the rows of 其他 alone, and takes all general texts for 物流.
  const quality::Retention retention(rows, Always("其他")(rows), Always("物流"));
  EXPECT_THAT(retention.guarded(), ElementsAre("发票", "物流"));
  EXPECT_THAT(retention.Unchecked(), IsEmpty());
  ASSERT_THAT(retention.replay(), ::testing::Not(IsEmpty()));
  EXPECT_EQ(retention.replay().front().answers.front().type, "物流");

  EXPECT_THAT(retention.Objections(retention.Probe(Always("物流"))), IsEmpty());
  EXPECT_THAT(retention.Objections(retention.Probe(Always("发票"))),
              ElementsAre(HasSubstr(R"(forgets "物流")")));
  retention.Probe([&](std::span<const LabelledRow> probes) {
    for (const LabelledRow& probe : probes) {
      EXPECT_EQ(std::ranges::count(retention.replay(), probe.text, &LabelledRow::text), 0);
    }
    return Always("物流")(probes);
  });

  EXPECT_THAT(quality::Retention(rows, Always("其他")(rows), Always("其他")).Unchecked(),
              ElementsAre("物流"));
}

TEST(Retention, SeesRiskInRowsOfOneClass) {
  std::vector<LabelledRow> rows = {Ticket(1, "发票")};
  const quality::Retention retention(rows, Always("发票")(rows), Always("物流"));
  EXPECT_THAT(retention.AtRisk(rows), ElementsAre("其他", "物流"));
  rows.push_back(Ticket(2, "其他"));
  EXPECT_THAT(retention.AtRisk(rows), IsEmpty());
}

TEST(TrainingRows, SayNothingOfLabelsThatAreNotKnown) {
  const Task task = Task::FromLabels({{"任务", "", {{"人"}}}, {"地点"}}, TaskKind::kExtract);
  const LabelledRow row = Labelled(R"({"text":"请周敏核对","spans":[
      {"type":"任务","start":0,"end":5},{"type":"人","text":"周敏","parent":0}]})",
                                   task);
  const auto known = [&](const std::set<std::string>& labels) {
    return OrderedJson(quality::TrainingRowsOf(row, Config(), &labels));
  };
  EXPECT_EQ(known({"地点"}), OrderedJson::parse(R"([
      {"text":"请周敏核对","ancestors":[],"labels":{"任务":null,"地点":[]}}])"));
  EXPECT_EQ(known({"任务>人"}), OrderedJson::parse(R"([
      {"text":"请周敏核对","ancestors":[{"label":"任务","text":"请周敏核对","span":[0,5]}],
       "labels":{"人":[[1,3]]}}])"));
}

}  // namespace
}  // namespace xiyi::testing
