#include "base/topology.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <thread>

#include "base/format.h"
#include "support/temporary_folder.h"

namespace xiyi::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;

TEST(CpuQuota, IsTheTightestOnTheWayToTheRoot) {
  const TemporaryFolder root;
  EXPECT_EQ(CgroupCpuQuota(root.path()), std::nullopt);
  WriteBytes(root / "proc/self/cgroup", "0::/pod/container\n");
  WriteBytes(root / "sys/fs/cgroup/pod/container/cpu.max", "max 100000\n");
  EXPECT_EQ(CgroupCpuQuota(root.path()), std::nullopt);
  WriteBytes(root / "sys/fs/cgroup/pod/cpu.max", "350000 100000\n");
  EXPECT_EQ(CgroupCpuQuota(root.path()), 3);
  WriteBytes(root / "sys/fs/cgroup/pod/container/cpu.max", "50000 100000\n");
  EXPECT_EQ(CgroupCpuQuota(root.path()), 1);
}

TEST(CpuQuota, ReadsVersion1) {
  const TemporaryFolder root;
  WriteBytes(root / "proc/self/cgroup", "5:memory:/a\n4:cpu,cpuacct:/docker/abc\n");
  WriteBytes(root / "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
  WriteBytes(root / "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(CgroupCpuQuota(root.path()), 2);
}

TEST(Topology, JoinsHyperThreadsAndSortsByNode) {
  // Four cores of two threads, which alternate between two nodes.
  const TemporaryFolder root;
  for (int cpu = 0; cpu < 8; ++cpu) {
    const auto folder = root / Formatted("sys/devices/system/cpu/cpu{}", cpu);
    WriteBytes(folder / "topology/thread_siblings_list",
               Formatted("{},{}\n", cpu % 4, cpu % 4 + 4));
    WriteBytes(folder / Formatted("node{}/cpulist", cpu % 2), "");
  }
  const std::vector allowed = {0, 1, 2, 4, 5, 7};
  EXPECT_THAT(ReadTopology(allowed, root.path()).cores,
              ElementsAre(FieldsAre(0, ElementsAre(0, 4)), FieldsAre(0, ElementsAre(2)),
                          FieldsAre(1, ElementsAre(1, 5)), FieldsAre(1, ElementsAre(7))));
  EXPECT_EQ(ReadTopology(allowed, root.path()).UsableCores(), 4);

  WriteBytes(root / "proc/self/cgroup", "0::/\n");
  WriteBytes(root / "sys/fs/cgroup/cpu.max", "300000 100000\n");
  EXPECT_EQ(ReadTopology(allowed, root.path()).UsableCores(), 3);
}

TEST(Topology, WithoutSysEachCpuIsACore) {
  const TemporaryFolder root;
  EXPECT_EQ(ReadTopology(std::vector{3, 4, 9}, root.path()).UsableCores(), 3);
  EXPECT_EQ(ReadTopology({}, root.path()).UsableCores(), 1);
}

TEST(Topology, FollowsAffinity) {
  std::thread([] {
    PinThisThread(ReadTopology().cores.back());
    EXPECT_EQ(ReadTopology().UsableCores(), 1);
  }).join();
}

}  // namespace
}  // namespace xiyi::testing
