#include "translation/markup/answer.h"

#include <algorithm>
#include <optional>

#include "translation/markup/characters.h"

namespace xiyi::markup {
namespace {

struct WrittenTag {
  size_t size;
  std::optional<Piece> piece;  // None for the prompt's <source> and <target>.
};

// The tag that `rest` starts with: <s1>, </s1> or <s1/>, and also <1>, </ s1> or <S1>.
std::optional<WrittenTag> ReadTag(std::string_view rest) {
  constexpr size_t kLongest = 20;
  const size_t end = rest.substr(0, kLongest).find('>');
  if (end == rest.npos) return std::nullopt;
  std::string_view name = text::Trim(rest.substr(1, end - 1));
  const bool spaced = rest.substr(0, end).find(' ') != rest.npos;
  Piece piece{Kind::kOpen};
  if (name.starts_with('/')) {
    piece.kind = Kind::kClose;
    name = text::Trim(name.substr(1));
  } else if (name.ends_with('/')) {
    piece.kind = Kind::kAtom;
    name = text::Trim(name.substr(0, name.size() - 1));
  }
  if (const std::string lower = AsciiLowerCase(name); lower == "source" || lower == "target") {
    return WrittenTag{end + 1, std::nullopt};
  }
  if (name.starts_with('s') || name.starts_with('S')) {
    name = text::Trim(name.substr(1));
  } else if (spaced) {
    return std::nullopt;  // As in "1 < 2 > 0".
  }
  if (name.empty() || name.size() > 9 || name.find_first_not_of("0123456789") != name.npos) {
    return std::nullopt;
  }
  for (const char digit : name) piece.index = piece.index * 10 + static_cast<size_t>(digit - '0');
  --piece.index;
  return WrittenTag{end + 1, piece};
}

}  // namespace

Pieces ReadAnswer(std::string_view answer) {
  Pieces pieces;
  bool line_ended = false;
  for (size_t at = 0; at < answer.size();) {
    const text::Character character = text::Decode(answer, at);
    const auto tag = character.code == '<' ? ReadTag(answer.substr(at)) : std::nullopt;
    at += tag ? tag->size : character.size;
    const std::optional<Piece> piece = tag ? tag->piece : Character(character.code);
    if (!piece || IsControl(character.code) || character.code == 0xFEFF) continue;
    if (IsLineEnd(piece->code)) {
      while (!pieces.empty() && pieces.back().IsBlank()) pieces.pop_back();
      line_ended = !pieces.empty();
    } else if (!line_ended || !piece->IsBlank()) {
      if (line_ended && !(IsSpaceless(pieces.back().code) && IsSpaceless(piece->code))) {
        pieces.push_back(Character(' '));
      }
      line_ended = false;
      pieces.push_back(*piece);
    }
  }
  TrimBlanks(pieces);
  return pieces;
}

void TrimBlanks(Pieces& pieces) {
  while (!pieces.empty() && pieces.back().IsBlank()) pieces.pop_back();
  pieces.erase(pieces.begin(), std::ranges::find_if_not(pieces, &Piece::IsBlank));
}

std::string WordsOf(const Pieces& pieces) {
  std::string words;
  for (const Piece& piece : pieces) {
    if (piece.kind == Kind::kCharacter) text::AppendUtf8(piece.code, words);
  }
  return words;
}

}  // namespace xiyi::markup
