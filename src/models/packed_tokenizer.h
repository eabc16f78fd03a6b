#pragma once

#include <cstdint>

#include "models/pack.h"
#include "models/tokenizers/unigram.h"
#include "models/tokenizers/word_piece.h"

// Packs a tokenizer's files, and reads the pack as a tokenizer.
namespace xiyi::models {

struct SpecialTokens {
  int32_t cls;
  int32_t sep;
  // The rest are RexUniNLU's.
  int32_t pad = 0;
  int32_t unknown = 0;
  int32_t mask = 0;
  int32_t prefix = 0;
  int32_t type = 0;
  int32_t classify = 0;
  int32_t multi_classify = 0;
};

// Each takes its files' contents, and returns how many ids there are. Throws Error(kModel), naming
// `file`, for a tokenizer that is damaged or of another kind.
size_t PackUnigram(std::string_view tokenizer_json, const std::string& file, PackWriter& writer);
size_t PackWordPiece(std::string_view vocabulary, std::string_view tokenizer_config_json,
                     const std::string& file, PackWriter& writer);

text::Unigram ReadUnigram(const Pack& pack);
text::WordPiece ReadWordPiece(const Pack& pack);
SpecialTokens ReadSpecialTokens(const Pack& pack);

}  // namespace xiyi::models
