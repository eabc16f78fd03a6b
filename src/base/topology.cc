#include "base/topology.h"

#include <sched.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

#include "base/format.h"

namespace xiyi {
namespace {

namespace fs = std::filesystem;

std::optional<size_t> QuotaOf(const fs::path& group) {
  int64_t quota = 0;
  int64_t period = 0;
  // "max" (v2) fails to parse and -1 (v1) is not positive: both mean no limit.
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return std::max<size_t>(1, quota / period);
}

// Masks have room for 8,192 CPUs, the most that Linux is built for.
using CpuMask = std::array<cpu_set_t, 8>;

int NodeOf(const fs::path& cpu) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(cpu, ignored)) {
    const std::string name = entry.path().filename();
    int node = 0;
    if (name.starts_with("node") && std::istringstream(name.substr(4)) >> node) return node;
  }
  return 0;
}

}  // namespace

std::optional<size_t> CgroupCpuQuota(const fs::path& root) {
  std::optional<size_t> tightest;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {  // "ID:CONTROLLERS:/PATH"
    const size_t first = line.find(':');
    const size_t second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    const std::string controllers = line.substr(first + 1, second - first - 1);
    for (fs::path group = fs::path(line.substr(second + 1)).relative_path();;
         group = group.parent_path()) {
      if (const auto quota = QuotaOf(root / "sys/fs/cgroup" / controllers / group)) {
        tightest = std::min(*quota, tightest.value_or(*quota));
      }
      if (group.empty()) break;
    }
  }
  return tightest;
}

size_t Topology::UsableCores() const {
  return std::max<size_t>(1, std::min(cores.size(), quota.value_or(cores.size())));
}

Topology ReadTopology(std::span<const int> cpus, const fs::path& root) {
  std::map<std::pair<int, int>, std::vector<int>> by_node_and_core;
  for (const int cpu : cpus) {
    const fs::path folder = root / Formatted("sys/devices/system/cpu/cpu{}", cpu);
    int first_sibling = cpu;
    std::ifstream(folder / "topology/thread_siblings_list") >> first_sibling;
    by_node_and_core[{NodeOf(folder), first_sibling}].push_back(cpu);
  }
  Topology topology{{}, CgroupCpuQuota(root)};
  for (auto& [place, siblings] : by_node_and_core) {
    topology.cores.push_back({place.first, std::move(siblings)});
  }
  return topology;
}

Topology ReadTopology() {
  CpuMask allowed{};
  sched_getaffinity(0, sizeof allowed, allowed.data());
  std::vector<int> cpus;
  for (int cpu = 0; cpu < static_cast<int>(8 * sizeof allowed); ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof allowed, allowed.data())) cpus.push_back(cpu);
  }
  return ReadTopology(cpus, "/");
}

void PinThisThread(const Core& core) {
  if (core.cpus.empty()) return;
  CpuMask mask{};
  for (const int cpu : core.cpus) CPU_SET_S(cpu, sizeof mask, mask.data());
  sched_setaffinity(0, sizeof mask, mask.data());
}

}  // namespace xiyi
