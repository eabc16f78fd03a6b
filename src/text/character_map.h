#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "text/token.h"

namespace xiyi::text {

// SentencePiece's precompiled normalisation table, applied as Hugging Face's tokenizers do.
class CharacterMap {
 public:
  // `table` is borrowed: a 32-bit length, a double-array trie of that many bytes, and the
  // replacements, each ended by NUL. Empty means no change. Throws Error(kModel) if it is cut
  // short.
  explicit CharacterMap(std::string_view table);

  std::vector<Letter> Apply(std::string_view text, Span span) const;

 private:
  uint32_t Unit(size_t index) const;
  // The replacement for the shortest prefix of `bytes` that has one.
  std::optional<std::string_view> Find(std::string_view bytes) const;

  std::string_view trie_;
  std::string_view replacements_;
};

}  // namespace xiyi::text
