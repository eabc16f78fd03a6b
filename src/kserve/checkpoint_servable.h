#pragma once

#include "kserve/onnx_servable.h"

namespace xiyi::kserve {

// Whether the version's folder has config.json and safetensors, and no ONNX model.
bool HoldsCheckpoint(const ModelFolder& folder, int64_t version,
                     const inference::ModelConfig& config);

// A language model that takes and gives token ids. Otherwise as LoadOnnxServable.
std::shared_ptr<Servable> LoadCheckpointServable(const ModelFolder& folder, int64_t version,
                                                 const inference::ModelConfig& config,
                                                 const ModelDefaults& defaults,
                                                 std::shared_ptr<Statistics> statistics);

}  // namespace xiyi::kserve
