#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/text/token.h"
#include "models/tokenizers/vocabulary.h"

namespace xiyi::text {

// BERT's WordPiece tokenizer, as Hugging Face's fast implementation behaves.
class WordPiece {
 public:
  struct Settings {
    int32_t unknown_id = 0;
    bool lower_case = true;
    bool strip_accents = true;
    bool split_chinese = true;
  };

  // Text that stands for one token wherever it occurs, such as "[SEP]".
  struct Literal {
    std::string_view text;
    int32_t id;
  };

  WordPiece(Vocabulary vocabulary, Settings settings)
      : vocabulary_(vocabulary), settings_(settings) {}

  std::vector<Token> Encode(std::string_view text, std::span<const Literal> literals = {}) const;

 private:
  // Appends the tokens of `word`, and clears it.
  void FlushWord(std::vector<Letter>& word, std::vector<Token>& tokens) const;
  void AddLetter(Letter letter, std::vector<Letter>& word, std::vector<Token>& tokens) const;

  Vocabulary vocabulary_;
  Settings settings_;
};

}  // namespace xiyi::text
