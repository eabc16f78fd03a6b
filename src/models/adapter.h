#pragma once

#include "models/model.h"
#include "models/source.h"

// xiyi's adapter format, which docs/models.md describes.
namespace xiyi::models {

// Packs the matrices that the adapter changes, merged with the base's, and both heads.
void PackAdapter(const Checkpoint& checkpoint, ModelSource& base, Precision precision,
                 kernels::Device& device, PackWriter& writer);

AdaptedModel ReadAdaptedModel(const Pack& base, const Pack& adapter);

}  // namespace xiyi::models
