#pragma once

#include <vector>

#include "base/file.h"
#include "nn/decoder.h"

namespace xiyi::models {

// What a decoder's config.json says, once it is known to be one that xiyi can run.
struct DecoderArchitecture {
  // Throws Error(kModel), naming any setting that xiyi does not implement.
  static DecoderArchitecture Read(const fs::path& config);

  nn::DecoderShape shape;
  bool norms_heads;
  bool ties_embeddings;
  std::vector<float> frequencies;
  std::vector<int32_t> end_tokens;
};

}  // namespace xiyi::models
