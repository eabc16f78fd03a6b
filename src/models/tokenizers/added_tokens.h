#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/text/token.h"
#include "models/tokenizers/vocabulary.h"

namespace xiyi::text {

// Finds tokens that stand for themselves wherever they occur: the leftmost, and of those the
// longest. It is Aho and Corasick's automaton run from the text's end, which gives the longest
// token that starts at each letter in linear time. Safe from any thread.
class AddedTokens {
 public:
  struct Rule {
    int32_t id;
    uint8_t strips_left = 0;
    uint8_t strips_right = 0;
    uint8_t single_word = 0;
    uint8_t stays_text = 0;  // It only hides the tokens that it overlaps.
  };

  struct Entry {
    std::string content;
    Rule rule;
  };

  // Indexes of letters, with the spaces that the token strips.
  struct Match {
    int32_t id;
    size_t begin;
    size_t end;
  };

  // Appends its tables. Of equal contents the first counts.
  static void Compile(std::span<const Entry> entries, std::string& tables);

  // Takes its tables off the front of `tables`, and borrows them.
  explicit AddedTokens(std::string_view& tables);

  // In order. None is empty, but one may begin in the spaces that end the one before.
  std::vector<Match> Find(std::span<const Letter> letters) const;

 private:
  // Of a node of the trie.
  struct Link {
    uint32_t fallback = Vocabulary::kRoot;
    int32_t longest = Vocabulary::kNoPiece;
    uint32_t length = 0;  // Of `longest`, in letters.
  };

  std::span<const Rule> rules_;
  Vocabulary reversed_;
  std::span<const Link> links_;
};

}  // namespace xiyi::text
