#pragma once

#include "xiyi/config.h"

namespace xiyi::models {

// Takes the packs of `config.adapter` out of the cache, for an adapter that was only tried.
void RemoveAdapterPacks(const Config& config);

}  // namespace xiyi::models
