#pragma once

#include <cstdint>

#include "models/tokenizers/unigram.h"

// What Pipeline::Compile writes: the tables of Pipeline::Parts' members in their order, the first
// being this.
namespace xiyi::text {

struct PipelineSettings {
  enum Model : uint32_t { kWordPiece, kUnigram, kByteBpe };

  Model model = kWordPiece;
  uint32_t ids = 0;
  Unigram::Unknown unknown{};  // WordPiece has no use for the score.
  uint32_t longest_word = 0;
  uint16_t second_has_own_type = 0;
  uint8_t trims_offsets = 0;
  uint8_t keeps_first_space = 0;  // Trimming takes it for one that the pre-tokenizer added.
};

}  // namespace xiyi::text
