#pragma once

#include <algorithm>
#include <span>
#include <variant>
#include <vector>

#include "compute/nn/encoder.h"
#include "models/pack.h"
#include "models/packed_tokenizer.h"
#include "xiyi/config.h"

namespace xiyi::models {

inline constexpr size_t kExtractWidth = 128;

// Where each of the extraction head's maps begins in a row of the extractor's output.
enum ExtractColumn : size_t {
  kStartQuery = 0 * kExtractWidth,
  kStartKey = 1 * kExtractWidth,
  kEndQuery = 2 * kExtractWidth,
  kEndKey = 3 * kExtractWidth,
  kSpanQuery = 4 * kExtractWidth,
  kSpanKey = 5 * kExtractWidth,
};

// Turns a head's raw score into a logit.
struct Calibration {
  float scale;
  float offset;

  float operator()(float score) const { return score * scale + offset; }
};

// A span's start or end may be trimmed into its token by 0 to kTrims - 1 characters.
inline constexpr size_t kTrims = 4;

// A linear map from a token's start key, or its end key, to a score for each trim.
struct TrimHead {
  std::span<const float> weights;
  std::span<const float> bias;
};

inline constexpr size_t kWordWidth = 64;

// Vectors of length 1 for some of the tokens, near each other where their meanings are.
struct WordVectors {
  bool empty() const { return ids.empty(); }
  // Empty if the token has none.
  std::span<const float> Of(int32_t id) const {
    const auto found = std::ranges::lower_bound(ids, id);
    if (found == ids.end() || *found != id) return {};
    return rows.subspan((found - ids.begin()) * kWordWidth, kWordWidth);
  }

  std::span<const int32_t> ids;  // Rising.
  std::span<const float> rows;
};

// The default model. Its two encoders share the matrices that the adapter leaves alone.
struct AdaptedModel {
  text::Unigram tokenizer;
  SpecialTokens special;
  nn::Encoder extractor;
  nn::Encoder classifier;
  Calibration span_calibration;
  TrimHead start_trim;
  TrimHead end_trim;
  // A linear map from a row of the classifier's output to a class's logit.
  std::span<const float> score_weights;
  float score_bias;
  // Added to the logit of a class without rivals, such as a claim, whose "no" shares its topic.
  float lone_offset;
  // Multiplies the logits of a choice among few classes, which is mostly about tone and less sure.
  float few_scale;
  WordVectors words;
  // What the adapter was trained for. docs/models.md describes both kinds of prompt.
  bool marks_parents;
  bool reads_grades;
  bool extractor_tuned;  // On a user's own rows.
};

// The longest sequence that RexUniNLU was trained on.
inline constexpr size_t kRexSequenceTokens = 512;

struct RexModel {
  text::WordPiece tokenizer;
  SpecialTokens special;
  // An output row is the head's query and then its key, before RoPE.
  nn::Encoder encoder;
  // RoPE's cosine and sine for each position and pair of dimensions.
  std::span<const float> rope_table;
};

struct Model {
  std::variant<AdaptedModel, RexModel> weights;
  std::vector<Pack> packs;  // Own the memory that the weights point into.
  // The packs that this load had to build.
  std::vector<fs::path> built;
  // Differs whenever the weights, the adapter or the precision do.
  std::string version{};
};

// Maps the model that `config` names, after downloading and packing it on `device` if need be.
Model LoadModel(const Config& config, kernels::Device& device);

}  // namespace xiyi::models
