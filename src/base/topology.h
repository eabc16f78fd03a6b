#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

namespace xiyi {

// A physical core. Its hyper-threads share one set of vector units, so one thread fills it.
struct Core {
  int node = 0;           // The NUMA node.
  std::vector<int> cpus;  // The logical CPUs' ids.
};

// The CPUs that this process may use.
struct Topology {
  // How many threads can compute at once. At least 1.
  size_t UsableCores() const;

  std::vector<Core> cores;  // Sorted by NUMA node.
  std::optional<size_t> quota;
};

// Reads the topology of the CPUs in the calling thread's affinity mask.
Topology ReadTopology();
// Reads the topology of `cpus`, with /sys and /proc under `root`.
Topology ReadTopology(std::span<const int> cpus, const std::filesystem::path& root);

// The tightest quota, in whole CPUs, on the cgroup (v1 or v2) that `root`/proc/self/cgroup names
// or on any of its ancestors. Rounded down, since a throttled thread stalls all the others.
std::optional<size_t> CgroupCpuQuota(const std::filesystem::path& root);

// Keeps the calling thread on `core`, if that has CPUs and the system allows it.
void PinThisThread(const Core& core);

}  // namespace xiyi
