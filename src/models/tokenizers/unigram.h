#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/text/token.h"
#include "models/tokenizers/vocabulary.h"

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

// SentencePiece's Unigram tokenizer. It knows no special tokens, so a typed [SEP] is only text.
// All tables are borrowed.
class Unigram {
 public:
  // Stands for a space, and begins every text.
  static constexpr char32_t kWordStart = U'▁';

  struct Unknown {
    int64_t id;
    double score;
  };

  Unigram(CharacterMap characters, Vocabulary vocabulary, std::span<const double> scores,
          Unknown unknown)
      : characters_(characters), vocabulary_(vocabulary), scores_(scores), unknown_(unknown) {}

  std::vector<Token> Encode(std::string_view text) const;

  // The id of kWordStart alone.
  int32_t WordStartId() const;

 private:
  std::vector<Letter> Normalize(std::string_view text) const;
  void EncodeWord(std::span<const Letter> word, std::vector<Token>& tokens) const;

  CharacterMap characters_;
  Vocabulary vocabulary_;
  std::span<const double> scores_;
  Unknown unknown_;
};

}  // namespace xiyi::text
