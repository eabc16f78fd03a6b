#include "runtime/scheduling/placement.h"

#include <gtest/gtest.h>

#include "base/format.h"

namespace xiyi::scheduling {
namespace {

Topology Machine(std::initializer_list<int> cores_of_each_node) {
  Topology topology;
  int node = 0;
  for (const int count : cores_of_each_node) {
    for (int i = 0; i < count; ++i) {
      topology.cores.push_back({node, {static_cast<int>(topology.cores.size())}});
    }
    ++node;
  }
  return topology;
}

// Each worker's number of threads or, if it is pinned, its range of CPUs.
std::string Sketch(const Config& config, const Topology& topology) {
  std::string sketch;
  for (const auto& [threads, cores] : PlaceWorkers(config, topology)) {
    if (!sketch.empty()) sketch += ' ';
    if (cores.empty()) {
      sketch += std::to_string(threads);
    } else {
      EXPECT_EQ(cores.size(), threads);
      sketch += Formatted("{}-{}", cores.front().cpus[0], cores.back().cpus[0]);
    }
  }
  return sketch;
}

TEST(Placement, ForLatencyWorkersAreWideButStayWithinANode) {
  Config config;
  EXPECT_EQ(Sketch(config, Machine({1})), "1");
  EXPECT_EQ(Sketch(config, Machine({8})), "8");
  EXPECT_EQ(Sketch(config, Machine({20})), "0-5 6-12 13-19");
  EXPECT_EQ(Sketch(config, Machine({12, 3})), "0-5 6-11 12-14");
  config.pin_threads = false;
  EXPECT_EQ(Sketch(config, Machine({12, 3})), "6 6 3");
}

TEST(Placement, ForThroughputEachThreadIsAWorker) {
  Config config;
  config.goal = Goal::kThroughput;
  EXPECT_EQ(Sketch(config, Machine({2, 2})), "0-0 1-1 2-2 3-3");
}

TEST(Placement, APartOfAMachineIsLeftToTheSystem) {
  Config config;
  Topology machine = Machine({32, 32});
  machine.quota = 10;
  EXPECT_EQ(Sketch(config, machine), "5 5");
  config.threads = 17;
  EXPECT_EQ(Sketch(config, machine), "5 6 6");
  EXPECT_EQ(Sketch(config, Machine({2})), "5 6 6");
}

TEST(Placement, AGivenNumberOfWorkersSharesTheThreads) {
  Config config;
  config.workers = 3;
  EXPECT_EQ(Sketch(config, Machine({8})), "0-1 2-4 5-7");
  EXPECT_EQ(Sketch(config, Machine({2})), "0-0 1-1");
}

TEST(Placement, AGivenNumberOfWorkersIsSharedAmongTheNodes) {
  Config config;
  config.workers = 3;
  EXPECT_EQ(Sketch(config, Machine({6, 6})), "0-2 3-5 6-11");
  EXPECT_EQ(Sketch(config, Machine({1, 10, 1})), "0-0 1-10 11-11");
  config.workers = 2;
  EXPECT_EQ(Sketch(config, Machine({2, 2, 2, 2})), "0-3 4-7");
}

}  // namespace
}  // namespace xiyi::scheduling
