#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "models/tokenizers/letters.h"
#include "models/tokenizers/tokenizer.h"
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
  // The same characters, but placed exactly as the reference places them: a letter loses the
  // accents that were joined to it, and what is dropped at the very start moves all the rest back.
  std::vector<Edit> EditsOf(std::string_view text) const;

 private:
  // Calls `take` with each part of `span` in turn, and what it becomes.
  template <typename Function>
  void Map(std::string_view text, Span span, const Function& take) const;
  uint32_t Unit(size_t index) const;
  // The replacement for the shortest prefix of `bytes` that has one.
  std::optional<std::string_view> Find(std::string_view bytes) const;

  std::string_view trie_;
  std::string_view replacements_;
};

// SentencePiece's Unigram tokenizer. It knows no special tokens, so a typed [SEP] is only text.
// All tables are borrowed.
class Unigram : public Tokenizer {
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

  std::vector<Token> Encode(std::string_view text) const override;
  // Appends the tokens of a word that is already normalised.
  void EncodeWord(std::span<const Letter> word, std::vector<Token>& tokens) const;

  // The id of kWordStart alone.
  int32_t WordStartId() const;

 private:
  std::vector<Letter> Normalize(std::string_view text) const;

  CharacterMap characters_;
  Vocabulary vocabulary_;
  std::span<const double> scores_;
  Unknown unknown_;
};

}  // namespace xiyi::text
