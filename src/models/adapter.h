#pragma once

#include "models/balancing.h"
#include "models/model.h"
#include "models/source.h"

// xiyi's adapter format, which docs/models.md describes.
namespace xiyi::models {

// Packs the matrices that the adapter changes, merged with the base's, and both heads. The frame
// is asked for only once the adapter is known to be for this base.
void PackAdapter(const Checkpoint& checkpoint, ModelSource& base,
                 const std::function<CommonWeights()>& common, const Config& config, kernels::Device& device,
                 PackWriter& writer);

AdaptedModel ReadAdaptedModel(const Pack& common, const Pack& matrices, const Pack& adapter);

}  // namespace xiyi::models
