#include "models/tokenizers/word_piece.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "models/tokenizers/letters.h"

namespace xiyi::text {

WordPiece::WordPiece(Vocabulary vocabulary, Settings settings, std::string_view prefix,
                     size_t longest_word)
    : vocabulary_(vocabulary), settings_(settings), longest_word_(longest_word) {
  uint32_t node = Vocabulary::kRoot;
  for (const Letter& letter : LettersOf(prefix)) {
    if (!vocabulary_.Step(node, letter.code)) return;
  }
  prefix_ = node;
  if (!prefix.empty()) continues_ = vocabulary_.PiecesBelow(node);
}

std::optional<bool> WordPiece::ContinuesWord(int32_t id) const {
  if (prefix_ == Vocabulary::kRoot) return std::nullopt;
  return static_cast<size_t>(id) < continues_.size() && continues_[id];
}

void WordPiece::EncodeWord(std::span<const Letter> word, std::vector<Token>& tokens) const {
  const size_t first = tokens.size();
  for (size_t begin = 0; begin < word.size();) {
    Token longest{Vocabulary::kNoPiece, {}};
    size_t longest_end = begin;
    if (word.size() <= longest_word_ && (begin == 0 || prefix_)) {
      uint32_t node = begin == 0 ? Vocabulary::kRoot : *prefix_;
      for (size_t at = begin; at < word.size() && vocabulary_.Step(node, word[at].code); ++at) {
        if (vocabulary_.PieceAt(node) == Vocabulary::kNoPiece) continue;
        longest = {vocabulary_.PieceAt(node), {word[begin].source.begin, word[at].source.end}};
        longest_end = at + 1;
      }
    }
    if (longest_end == begin) {
      tokens.resize(first);
      tokens.push_back({settings_.unknown_id, {word.front().source.begin, word.back().source.end}});
      break;
    }
    tokens.push_back(longest);
    begin = longest_end;
  }
}

void WordPiece::FlushWord(std::vector<Letter>& word, std::vector<Token>& tokens) const {
  EncodeWord(word, tokens);
  word.clear();
}

void WordPiece::AddLetter(Letter letter, std::vector<Letter>& word,
                          std::vector<Token>& tokens) const {
  if (settings_.strip_accents && IsAccent(letter.code, Unicode::kCurrent)) return;
  if (settings_.lower_case) letter.code = utf8proc_tolower(static_cast<int32_t>(letter.code));
  const bool alone = (settings_.split_chinese && IsChinese(letter.code)) ||
                     IsPunctuation(letter.code, Unicode::kCurrent);
  if (alone) FlushWord(word, tokens);
  word.push_back(letter);
  if (alone) FlushWord(word, tokens);
}

std::vector<Token> WordPiece::Encode(std::string_view text,
                                     std::span<const Literal> literals) const {
  std::vector<Token> tokens;
  std::vector<Letter> word;
  for (Span span; span.begin < text.size(); span.begin = span.end) {
    const auto literal = std::ranges::find_if(literals, [&](const Literal& candidate) {
      return text.substr(span.begin).starts_with(candidate.text);
    });
    if (literal != literals.end()) {
      span.end = span.begin + literal->text.size();
      FlushWord(word, tokens);
      tokens.push_back({literal->id, span});
      continue;
    }
    const Character character = Decode(text, span.begin);
    span.end = span.begin + character.size;
    if (IsDropped(character.code, Unicode::kCurrent)) continue;
    if (IsSpace(character.code)) {
      FlushWord(word, tokens);
      continue;
    }
    std::array<utf8proc_int32_t, 4> parts;  // No canonical decomposition is longer.
    const auto count = utf8proc_decompose_char(
        static_cast<int32_t>(character.code), parts.data(), parts.size(),
        settings_.strip_accents ? UTF8PROC_DECOMPOSE : UTF8PROC_STABLE, nullptr);
    for (const auto part : std::span(parts).first(count)) {
      AddLetter({static_cast<char32_t>(part), span}, word, tokens);
    }
  }
  FlushWord(word, tokens);
  return tokens;
}

}  // namespace xiyi::text
