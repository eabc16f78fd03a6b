#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "models/tokenizers/tokenizer.h"
#include "models/tokenizers/vocabulary.h"

namespace xiyi::text {

// BERT's WordPiece tokenizer, as Hugging Face's fast implementation behaves.
class WordPiece : public Tokenizer {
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

  // `prefix` begins the pieces that continue a word. A word of more letters than `longest_word` is
  // unknown.
  WordPiece(Vocabulary vocabulary, Settings settings, std::string_view prefix = "##",
            size_t longest_word = 100);

  std::vector<Token> Encode(std::string_view text) const override { return Encode(text, {}); }
  std::vector<Token> Encode(std::string_view text, std::span<const Literal> literals) const;
  // Appends the tokens of a word that is already normalised.
  void EncodeWord(std::span<const Letter> word, std::vector<Token>& tokens) const;

  std::optional<bool> ContinuesWord(int32_t id) const override;

 private:
  // Appends the tokens of `word`, and clears it.
  void FlushWord(std::vector<Letter>& word, std::vector<Token>& tokens) const;
  void AddLetter(Letter letter, std::vector<Letter>& word, std::vector<Token>& tokens) const;

  Vocabulary vocabulary_;
  Settings settings_;
  size_t longest_word_;
  std::optional<uint32_t> prefix_;  // Its node, if any piece has it.
  std::vector<bool> continues_;     // By id.
};

}  // namespace xiyi::text
