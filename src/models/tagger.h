#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "models/packed_encoder.h"
#include "models/packed_tokenizer.h"
#include "xiyi/config.h"

// The part of the adapter that reads task descriptions. It is a file and a pack of its own, so that
// a reading depends on neither the user's adapter nor the model that then runs the task.
namespace xiyi::models {

inline constexpr size_t kTags = 39;

struct Tagger {
  text::Unigram tokenizer;
  SpecialTokens special;
  // An output row has the tags' scores for a token's first character, its inner ones and its last.
  nn::Encoder encoder;
  std::span<const float> transitions;  // [from, to]
  std::vector<Pack> packs;             // Own the memory that the weights point into.
};

// Maps it, after downloading the default model and packing it if need be. A `config` that names
// another model gives only its cache.
Tagger LoadTagger(const Config& config, kernels::Device& device);

std::string_view TaggerFingerprint();
void PackTagger(const Architecture& architecture, const CommonWeights& common,
                EncoderPacker& packer, kernels::Device& device, const ProgressCallback& progress,
                PackWriter& writer);
Tagger ReadTagger(const Pack& common, const Pack& matrices, const Pack& own);

}  // namespace xiyi::models
