#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

namespace xiyi {

// How many threads can compute at once: the physical cores in this process's affinity mask,
// capped by its cgroup's CPU quota. At least 1.
size_t UsableCores();

// The tightest quota, in whole CPUs, on the cgroup (v1 or v2) that `root`/proc/self/cgroup names
// or on any of its ancestors. Rounded down, since a throttled thread stalls all the others.
std::optional<size_t> CgroupCpuQuota(const std::filesystem::path& root);

}  // namespace xiyi
