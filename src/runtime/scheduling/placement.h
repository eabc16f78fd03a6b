#pragma once

#include <vector>

#include "base/topology.h"
#include "xiyi/config.h"

namespace xiyi::scheduling {

// The threads of one worker.
struct Placement {
  size_t threads = 1;
  std::vector<Core> cores{};  // One for each thread, or none to leave them to the system.
};

// At least one. Reads `threads`, `goal`, `workers` and `pin_threads`.
std::vector<Placement> PlaceWorkers(const Config& config, const Topology& topology);

}  // namespace xiyi::scheduling
