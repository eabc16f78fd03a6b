#pragma once

#include <cstddef>
#include <cstdint>

#include "base/file.h"
#include "compute/kernels/kernels.h"

namespace xiyi::models {

enum class Family {
  kAdapted,    // mDeBERTa with xiyi's adapter: the default model.
  kRex,        // RexUniNLU.
  kFineTuned,  // A user's own, with its head.
};

// The ways in which checkpoints name their tensors and number their positions. ERNIE is laid out as
// BERT, and XLM-R as RoBERTa.
enum class Layout { kBert, kRoberta, kDistilBert, kDeberta };

class Settings;

// Throws Error(kModel) for one that has no kernel.
kernels::Activation ActivationOf(const Settings& settings, const char* key, const char* absent);

// What an encoder's config.json says, once it is known to be one that xiyi can run.
struct Architecture {
  // Throws Error(kModel), naming any setting that xiyi does not implement.
  static Architecture Read(const fs::path& config, Family family);

  size_t HeadWidth() const { return width / heads; }

  // The row of the relative-position table for position(query) - position(key).
  size_t RelativeRow(ptrdiff_t distance) const;
  // From this distance on, RelativeRow no longer changes. A multiple of 16.
  size_t Reach() const;

  Layout layout;
  size_t layers;
  size_t width;
  size_t ffn_width;
  size_t heads;
  size_t token_types;
  kernels::Activation activation;
  size_t positions;  // The longest sequence.
  bool embeds_positions;
  size_t first_position;    // The row of position 0 in the checkpoint's table.
  size_t task_types;        // ERNIE's, of which the first is used.
  size_t relative_span;     // The table has twice as many rows. 0 for plain attention.
  size_t bucketed_span;     // Distances up to this share logarithmic buckets; 0 for none.
  size_t convolution_taps;  // 0 for none.
  kernels::Activation convolution_activation;
  float epsilon;
};

}  // namespace xiyi::models
