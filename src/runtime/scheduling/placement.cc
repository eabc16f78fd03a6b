#include "runtime/scheduling/placement.h"

#include <algorithm>
#include <ranges>
#include <span>

#include "base/arena.h"

namespace xiyi::scheduling {
namespace {

// A short request's smallest steps have 6 to 12 tasks, so more threads would mostly wait.
constexpr size_t kWidestWorker = 8;

// Adds workers of nearly equal width.
void Split(size_t threads, size_t workers, std::vector<Placement>& places) {
  for (size_t i = 0; i < workers; ++i) {
    places.push_back({threads * (i + 1) / workers - threads * i / workers});
  }
}

std::vector<size_t> CoresOfEachNode(std::span<const Core> cores) {
  std::vector<size_t> counts;
  for (size_t i = 0; i < cores.size(); ++i) {
    if (i == 0 || cores[i].node != cores[i - 1].node) counts.push_back(0);
    ++counts.back();
  }
  return counts;
}

// How many workers each group of threads gets. Each further one goes where they are the widest.
std::vector<size_t> Apportion(size_t workers, std::span<const size_t> groups) {
  std::vector<size_t> counts(groups.size(), 1);
  for (size_t given = groups.size(); given < workers; ++given) {
    ++counts[std::ranges::max(std::views::iota(size_t{0}, groups.size()), [&](size_t a, size_t b) {
      return groups[a] * counts[b] < groups[b] * counts[a];
    })];
  }
  return counts;
}

}  // namespace

std::vector<Placement> PlaceWorkers(const Config& config, const Topology& topology) {
  const size_t threads = config.threads > 0 ? config.threads : topology.UsableCores();
  // Processes that each take a part of a machine would all choose its first cores.
  const bool has_every_core = threads == topology.cores.size();

  // No worker spans two groups.
  std::vector<size_t> groups = CoresOfEachNode(topology.cores);
  if (!has_every_core || (config.workers > 0 && config.workers < groups.size())) groups = {threads};
  const std::vector<size_t> asked = Apportion(std::min(config.workers, threads), groups);
  const size_t widest = config.goal == Goal::kLatency ? kWidestWorker : 1;

  std::vector<Placement> places;
  for (size_t i = 0; i < groups.size(); ++i) {
    Split(groups[i], config.workers > 0 ? asked[i] : CeilDiv(groups[i], widest), places);
  }

  if (config.pin_threads && has_every_core && places.size() > 1) {
    std::span<const Core> free = topology.cores;
    for (Placement& place : places) {
      std::ranges::copy(free.first(place.threads), std::back_inserter(place.cores));
      free = free.subspan(place.threads);
    }
  }
  return places;
}

}  // namespace xiyi::scheduling
