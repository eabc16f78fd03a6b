#pragma once

#include "models/balancing.h"
#include "models/model.h"
#include "models/source.h"

// xiyi's adapter format, which docs/models.md describes.
namespace xiyi::models {

// Packs both heads, and the matrices that the adapter changes with its LoRA update merged in.
// `common` is called only after the adapter is found to match the base.
void PackAdapter(const Checkpoint& checkpoint, ModelSource& base,
                 const std::function<CommonWeights()>& common, const Config& config,
                 kernels::Device& device, PackWriter& writer);

AdaptedModel ReadAdaptedModel(const Pack& common, const Pack& matrices, const Pack& adapter);

}  // namespace xiyi::models
