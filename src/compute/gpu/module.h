#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "compute/gpu/device.h"

namespace xiyi::gpu {

// The cards that Config::device names: none for the CPU. Throws Error(kInvalidArgument).
std::vector<int> CardsNamed(std::string_view device);

// Loads the CUDA module first, if this is its first use. Throws Error(kInvalidArgument), with the
// reason why there is no such card.
std::shared_ptr<Device> OpenDevice(int index);

}  // namespace xiyi::gpu
