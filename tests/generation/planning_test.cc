#include <gmock/gmock.h>

#include <numeric>

#include "generation/step_simulation.h"
#include "runtime/generation/drafter.h"
#include "support/random.h"

namespace xiyi::testing {
namespace {

using generation::AcceptanceRates;
using generation::Demand;
using generation::Drafter;
using generation::StepCosts;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

void Time(StepCosts& costs, generation::StepSize size, double seconds, size_t times = 8) {
  while (times-- > 0) costs.Record(size, seconds);
}

StepCosts Learnt(const Machine& machine) {
  StepCosts costs(kShared);
  for (size_t rows = 1; rows <= 128; rows += rows < 16 ? 1 : 8) {
    Time(costs, {rows, rows}, SecondsOn(machine, rows));
  }
  return costs;
}

TEST(StepCosts, SpikesDoNotMoveAnEstimateButALastingChangeDoes) {
  StepCosts costs(1);
  for (const double seconds : {90, 2, 2, 40, 2, 9, 2, 70}) costs.Record({4, 4}, seconds);
  EXPECT_DOUBLE_EQ(costs.Seconds({4, 4}), 2);
  Time(costs, {4, 4}, 3, 12);
  EXPECT_DOUBLE_EQ(costs.Seconds({4, 4}), 3);
}

TEST(StepCosts, ASlowSpellIsNotBlamedOnTheSizeThatRanInIt) {
  StepCosts costs(1);
  Time(costs, {8, 8}, 4);
  Time(costs, {4, 4}, 2, 50);
  Time(costs, {4, 4}, 3, 200);
  EXPECT_DOUBLE_EQ(costs.Seconds({4, 4}), 3);
  EXPECT_DOUBLE_EQ(costs.Seconds({8, 8}), 6);
}

TEST(StepCosts, ASizeThatBecomesDearerThanTheOthersIsFoundOut) {
  StepCosts costs(1);
  for (const double of_four : {2, 5}) {
    for (size_t round = 0; round < 100; ++round) {
      Time(costs, {1, 1}, 2, 3);
      Time(costs, {4, 4}, of_four, 3);
    }
    EXPECT_NEAR(costs.Seconds({4, 4}) / costs.Seconds({1, 1}), of_four / 2, 0.05);
  }
}

TEST(StepCosts, AnUntimedSizeIsAsCheapAsTheOthersAllow) {
  StepCosts costs(1);
  EXPECT_EQ(costs.Seconds({1, 1}), costs.Seconds({128, 128}));
  Time(costs, {1, 1}, 4);
  EXPECT_DOUBLE_EQ(costs.Seconds({32, 32}), 4);
  Time(costs, {32, 32}, 32);
  EXPECT_DOUBLE_EQ(costs.Seconds({3, 3}), 4);
  EXPECT_DOUBLE_EQ(costs.Seconds({20, 20}), 20);
}

TEST(StepCosts, AnUnluckySizeIsBoundedByLargerOnesAndThenForgotten) {
  StepCosts costs(1);
  Time(costs, {2, 2}, 50);
  Time(costs, {8, 8}, 8);
  EXPECT_DOUBLE_EQ(costs.Seconds({2, 2}), 8);
  Time(costs, {1, 1}, 4, 2100);
  EXPECT_DOUBLE_EQ(costs.Seconds({2, 2}), 4);
}

TEST(StepCosts, PromptsTeachTheCostOfAnswersAtAnySize) {
  StepCosts costs(kShared);
  Time(costs, {1, 1}, SecondsOn(kFourFreeRows, 1));
  for (size_t round = 0; round < 8; ++round) {
    for (const size_t rows : {12, 21, 40, 300}) {
      costs.Record({rows, 1}, SecondsOn(kFourFreeRows, {rows, 1}));
    }
  }
  for (const size_t rows : {12, 21, 40, 300}) {
    EXPECT_NEAR(costs.Seconds({rows, rows}) / SecondsOn(kFourFreeRows, rows), 1, 0.05) << rows;
  }
}

class PlannerTest : public ::testing::Test {
 protected:
  // Answering, and a second apart.
  void Add(size_t streams) {
    for (; streams > 0; --streams) {
      demands_.push_back({.arrived = At(static_cast<double>(demands_.size())), .to_come = 50});
    }
  }

  // A digit for each stream.
  std::string Rows(const Machine& machine, bool full = false) {
    PlanStep(demands_, Learnt(machine), {128, full}, At(100));
    std::string rows;
    for (const Demand& demand : demands_) rows += std::to_string(demand.rows);
    return rows;
  }

  std::vector<Demand> demands_;
};

TEST_F(PlannerTest, AStepEndsWhereMoreRowsGainLittle) {
  Add(8);
  EXPECT_EQ(Rows(kTwoFreeRows), "11110000");
  EXPECT_EQ(Rows(kManyFreeRows), "11111111");
  EXPECT_EQ(Rows(kTwoFreeRows, true), "11111111");
  // Each further tile of four rows costs as much as the first.
  StepCosts tiled(kShared);
  for (size_t rows = 1; rows <= 8; ++rows) Time(tiled, {rows, rows}, rows <= 4 ? 1 : 2);
  demands_.resize(5);
  PlanStep(demands_, tiled, {128, false}, At(100));
  EXPECT_EQ(std::ranges::count(demands_, 1, &Demand::rows), 4);
}

TEST_F(PlannerTest, ABetterPriorityGoesFirstButTheOldestKeepsItsRow) {
  Add(8);
  for (const size_t i : {5, 6, 7}) demands_[i].priority = -1;
  EXPECT_EQ(Rows(kTwoFreeRows), "10000111");
}

TEST_F(PlannerTest, AStreamThatCannotWaitGoesAhead) {
  const std::vector<void (*)(Demand&)> reasons = {[](Demand& demand) { demand.to_come = 5; },
                                                  [](Demand& demand) { demand.deadline = At(102); },
                                                  [](Demand& demand) { demand.passed_over = 128; },
                                                  [](Demand& demand) { demand.awaited = true; }};
  for (const auto reason : reasons) {
    demands_.clear();
    Add(8);
    demands_[6].deadline = Clock::time_point::max();
    reason(demands_[7]);
    EXPECT_EQ(Rows(kTwoFreeRows), "11100001");
  }
}

TEST_F(PlannerTest, APromptIsWholeAloneAndTakesTheFreeRowsBehindAnAnswer) {
  Add(1);
  demands_[0].pending = 100;
  EXPECT_EQ(Rows(kFourFreeRows), "100");
  demands_[0].pending = 1;
  Add(1);
  demands_[1].pending = 100;
  Rows(kFourFreeRows);
  EXPECT_EQ(demands_[0].rows, 1);
  EXPECT_THAT(demands_[1].rows, ::testing::AllOf(::testing::Ge(3), ::testing::Lt(64)));
}

TEST_F(PlannerTest, GuessesGetOnlyRowsThatAreWorthIt) {
  Add(1);
  demands_[0].chances = {0.3, 0.15, 0.1, 0.06};
  EXPECT_EQ(Rows(kFourFreeRows), "4");
  EXPECT_EQ(Rows(kFourFreeRows, true), "4");
  EXPECT_EQ(Rows(kNoFreeRows), "2");
  demands_[0].chances = {0.15};
  EXPECT_EQ(Rows(kNoFreeRows), "1");
  Add(15);
  for (Demand& demand : demands_) demand.chances = {0.9, 0.8};
  EXPECT_EQ(Rows(kFourFreeRows, true), std::string(16, '1'));
}

TEST(Planner, AnyPlanIsWithinItsLimitsAndServesTheOldest) {
  Random random(5);
  StepCosts costs(kShared);
  for (size_t round = 0; round < 500; ++round) {
    std::vector<Demand> demands(1 + random.Below(12));
    for (size_t i = 0; i < demands.size(); ++i) {
      demands[i] = {.priority = static_cast<int64_t>(random.Below(3)),
                    .arrived = At(static_cast<double>(i)),
                    .pending = random.Below(2) == 0 ? 1 : 1 + random.Below(200),
                    .to_come = 1 + random.Below(200)};
      if (demands[i].pending == 1) demands[i].chances.assign(random.Below(4), 0.9);
    }
    const size_t limit = demands.size() + random.Below(64);
    PlanStep(demands, costs, {limit, random.Below(2) == 0}, At(12));
    size_t rows = 0;
    for (const Demand& demand : demands) {
      ASSERT_LE(demand.rows, demand.pending + demand.chances.size());
      rows += demand.rows;
    }
    ASSERT_GT(demands[0].rows, 0);
    ASSERT_LE(rows, limit);
    costs.Record({rows, random.Below(rows + 1)}, static_cast<double>(random.Below(4)));
  }
}

TEST(Planner, ABatchOfStreamsKeepsItsThroughput) {
  for (const Machine& machine : {kTwoFreeRows, kFourFreeRows, kNoFreeRows, kManyFreeRows}) {
    std::array<double, 2> seconds{};
    for (const bool planned : {false, true}) {
      StepCosts costs(kShared);
      for (const unsigned count : {6, 12, 16, 30}) {
        std::vector<Arrival> arrivals = RandomArrivals(count, count, INFINITY);
        seconds.at(planned ? 1 : 0) += Simulate(machine, arrivals, planned, costs);
      }
    }
    EXPECT_LT(seconds[1], 1.03 * seconds[0]) << machine[4];
  }
}

TEST(Planner, ABusySmallProcessorHasALowerP95ThanIfEveryStreamWereInEveryStep) {
  std::array<double, 2> p95{};
  for (const bool planned : {false, true}) {
    StepCosts costs(kShared);
    for (unsigned seed = 0; seed < 4; ++seed) {
      std::vector<Arrival> arrivals = RandomArrivals(seed, 80, 7);
      Simulate(kTwoFreeRows, arrivals, planned, costs);
      p95.at(planned ? 1 : 0) += P95(arrivals);
    }
  }
  EXPECT_LT(p95[1], 0.9 * p95[0]);
}

TEST(Planner, AShortRequestIsNoSlowerBesideLongOnesThanIfAllSharedEachStep) {
  std::array<double, 2> done{};
  for (const bool planned : {false, true}) {
    StepCosts costs = Learnt(kTwoFreeRows);
    std::vector<Arrival> arrivals(10, {0, 20, 250});
    arrivals.push_back({1, 15, 15});
    Simulate(kTwoFreeRows, arrivals, planned, costs);
    done.at(planned ? 1 : 0) = arrivals.back().done;
  }
  EXPECT_LT(done[1], done[0]);
}

TEST(Drafter, GuessesWhatFollowsTheLongestMatchAndOfEqualOnesTheNext) {
  AcceptanceRates rates;
  Drafter drafter(std::vector{1, 2, 3, 9, 2, 4, 1, 2, 5}, rates);
  EXPECT_THAT(drafter.Draft(), IsEmpty());
  drafter.Follow(9);
  drafter.Follow(2);
  EXPECT_THAT(drafter.Draft(), ElementsAre(4, 1, 2, 5));
  drafter.Follow(7);
  EXPECT_THAT(drafter.Chances(8), IsEmpty());
  drafter.Follow(1);
  EXPECT_THAT(drafter.Draft(), ElementsAre(2, 5));
  EXPECT_EQ(drafter.Chances(1).size(), 1);
  drafter.Follow(5);
  EXPECT_THAT(drafter.Draft(), IsEmpty());
}

TEST(Drafter, ChancesFollowWhatRepliesHaveLatelyDone) {
  std::vector<int32_t> prompt(600);
  std::iota(prompt.begin(), prompt.end(), 0);
  AcceptanceRates rates;
  Drafter copying(prompt, rates);
  for (int32_t id = 0; id < 500; ++id) copying.Follow(id);
  EXPECT_GT(copying.Chances(8).at(7), 0.9);
  Drafter wandering(prompt, rates);
  for (int32_t id = 0; id < 500; id += 2) wandering.Follow(id);
  EXPECT_THAT(wandering.Chances(8), IsEmpty());
}

}  // namespace
}  // namespace xiyi::testing
