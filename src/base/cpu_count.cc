#include "base/cpu_count.h"

#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <format>
#include <fstream>
#include <set>
#include <string>
#include <thread>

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

// Two hyper-threads share one set of vector units, so the second adds little.
size_t PhysicalCores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
    return std::thread::hardware_concurrency();
  }
  std::set<int> cores;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &allowed)) continue;
    int first_sibling = cpu;
    std::ifstream(
        std::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu)) >>
        first_sibling;
    cores.insert(first_sibling);
  }
  return cores.size();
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

size_t UsableCores() {
  const size_t cores = std::max<size_t>(1, PhysicalCores());
  return std::min(cores, CgroupCpuQuota("/").value_or(cores));
}

}  // namespace xiyi
