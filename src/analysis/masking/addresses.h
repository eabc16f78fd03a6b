#pragma once

#include <vector>

#include "analysis/masking/characters.h"

namespace xiyi::masking {

// The runs of parts such as 省, 路, 号 and 室 that make an address by their form, and the model's
// `proposed` places, each with the runs that it touches. A proposed place that is only a region,
// such as a city, is left out. The results may overlap.
std::vector<Place> FindAddresses(const Characters& text, std::span<const Place> proposed);

}  // namespace xiyi::masking
