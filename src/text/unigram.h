#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "text/character_map.h"
#include "text/token.h"
#include "text/vocabulary.h"

namespace xiyi::text {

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
