#pragma once

#include "kserve/model_folder.h"
#include "kserve/servable.h"
#include "xiyi/translator_config.h"

namespace xiyi::kserve {

// What a repository's models have in common.
struct ModelDefaults {
  // Waiting requests of one model, unless its queue policy says otherwise.
  size_t max_queue = 512;
  std::string cache_dir;
  TranslatorConfig checkpoints;
};

// One version of an ONNX model, loaded and warm. When it is destroyed it finishes its requests.
std::shared_ptr<Servable> LoadOnnxServable(const ModelFolder& folder, int64_t version,
                                           const inference::ModelConfig& config,
                                           const ModelDefaults& defaults,
                                           std::shared_ptr<Statistics> statistics);

}  // namespace xiyi::kserve
