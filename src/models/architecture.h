#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/file.h"
#include "compute/kernels/kernels.h"
#include "compute/nn/decoder.h"

namespace xiyi::models {

enum class Family {
  kAdapted,  // mDeBERTa with xiyi's adapter: the default model.
  kRex,      // RexUniNLU.
};

// What a DeBERTa-v2 config.json says, once it is known to be one that xiyi can run.
struct Architecture {
  // Throws Error(kModel), naming any setting that xiyi does not implement.
  static Architecture Read(const fs::path& config, Family family);

  size_t HeadWidth() const { return width / heads; }

  // The row of the relative-position table for position(query) - position(key).
  size_t RelativeRow(ptrdiff_t distance) const;
  // From this distance on, RelativeRow no longer changes. A multiple of 16.
  size_t Reach() const;

  size_t layers;
  size_t width;
  size_t ffn_width;
  size_t heads;
  size_t token_types;
  size_t relative_span;     // The table has twice as many rows.
  size_t bucketed_span;     // Distances up to this share logarithmic buckets; 0 for none.
  size_t convolution_taps;  // 0 for none.
  kernels::Activation convolution_activation;
  float epsilon;
};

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
