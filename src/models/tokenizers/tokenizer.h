#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/text/token.h"

namespace xiyi::text {

// Turns text into tokens with their offsets. Safe from any thread.
class Tokenizer {
 public:
  virtual ~Tokenizer() = default;

  // It adds no token of its own.
  virtual std::vector<Token> Encode(std::string_view text) const = 0;
  // Whether a token continues a word, if the vocabulary marks that, as WordPiece's does with ##.
  virtual std::optional<bool> ContinuesWord(int32_t /*id*/) const { return std::nullopt; }
};

}  // namespace xiyi::text
