#include "models/tokenizers/word_piece.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

namespace xiyi::text {
namespace {

constexpr size_t kLongestWord = 100;

utf8proc_category_t Category(char32_t code) {
  return utf8proc_category(static_cast<int32_t>(code));
}

bool IsDropped(char32_t code) {
  if (code == '\t' || code == '\n' || code == '\r') return false;
  const utf8proc_category_t category = Category(code);
  return code == kReplacementCharacter || category == UTF8PROC_CATEGORY_CC ||
         category == UTF8PROC_CATEGORY_CF || category == UTF8PROC_CATEGORY_CO;
}

// The reference's ranges, with its gap at 2B820 to 2B91F.
bool IsChinese(char32_t code) {
  constexpr std::array<std::array<char32_t, 2>, 7> kRanges = {{{0x4E00, 0x9FFF},
                                                               {0x3400, 0x4DBF},
                                                               {0xF900, 0xFAFF},
                                                               {0x20000, 0x2A6DF},
                                                               {0x2A700, 0x2B81F},
                                                               {0x2B920, 0x2CEAF},
                                                               {0x2F800, 0x2FA1F}}};
  return std::ranges::any_of(
      kRanges, [&](const auto& range) { return range[0] <= code && code <= range[1]; });
}

bool IsPunctuation(char32_t code) {
  const utf8proc_category_t category = Category(code);
  return UTF8PROC_CATEGORY_PC <= category &&
         category <= (code < 0x80 ? UTF8PROC_CATEGORY_SO : UTF8PROC_CATEGORY_PO);
}

}  // namespace

void WordPiece::FlushWord(std::vector<Letter>& word, std::vector<Token>& tokens) const {
  const size_t first = tokens.size();
  for (size_t begin = 0; begin < word.size();) {
    Token longest{Vocabulary::kNoPiece, {}};
    size_t longest_end = begin;
    uint32_t node = Vocabulary::kRoot;
    if (word.size() <= kLongestWord &&
        (begin == 0 || (vocabulary_.Step(node, '#') && vocabulary_.Step(node, '#')))) {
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
  word.clear();
}

void WordPiece::AddLetter(Letter letter, std::vector<Letter>& word,
                          std::vector<Token>& tokens) const {
  if (settings_.strip_accents && Category(letter.code) == UTF8PROC_CATEGORY_MN) return;
  if (settings_.lower_case) letter.code = utf8proc_tolower(static_cast<int32_t>(letter.code));
  const bool alone =
      (settings_.split_chinese && IsChinese(letter.code)) || IsPunctuation(letter.code);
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
    if (IsDropped(character.code)) continue;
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
