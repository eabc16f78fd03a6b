#include <algorithm>

#include "translation/markup/characters.h"
#include "translation/markup/writer.h"

namespace xiyi::markup {
namespace {

constexpr Cell kFillerCell{Kind::kCharacter, kFiller};
constexpr std::string_view kDelimiters = "*_~";

// Some parsers take a symbol for punctuation, and others for a letter.
enum class Flank { kSpace, kPunctuation, kSymbol, kLetter };

Flank FlankOf(char32_t code) {
  if (text::IsSpace(code)) return Flank::kSpace;
  if (IsAsciiPunctuation(code) || IsPunctuation(code)) return Flank::kPunctuation;
  return IsSymbol(code) ? Flank::kSymbol : Flank::kLetter;
}

Flank FirstOf(std::string_view bytes) {
  return bytes.empty() ? Flank::kSpace : FlankOf(text::Decode(bytes, 0).code);
}

Flank LastOf(std::string_view bytes) {
  size_t begin = bytes.size() - std::min<size_t>(bytes.size(), 1);
  while (begin > 0 && bytes.size() - begin < 4 && (bytes[begin] & 0xC0) == 0x80) --begin;
  return FirstOf(bytes.substr(begin));
}

Flank FirstOf(const Cell& cell) {
  if (cell.IsBlank()) return Flank::kSpace;
  if (cell.as_reference) return Flank::kPunctuation;
  return cell.kind == Kind::kCharacter ? FlankOf(cell.code) : FirstOf(cell.bytes);
}

Flank LastOf(const Cell& cell) {
  return cell.IsBlank() || cell.kind == Kind::kCharacter ? FirstOf(cell) : LastOf(cell.bytes);
}

bool Opens(const Cell& cell) { return cell.IsDelimiter() && cell.kind == Kind::kOpen; }
bool Closes(const Cell& cell) { return cell.IsDelimiter() && cell.kind == Kind::kClose; }

// Underscores do not work inside a word, as all of a Chinese sentence is, but asterisks do.
void ReplaceUnderscores(Cells& cells) {
  size_t open = cells.size();
  for (size_t i = 0; i < cells.size(); ++i) {
    const Cell& cell = cells[i];
    if (!cell.IsDelimiter() || cell.bytes[0] != '_' || cell.tag->traits.crowded) continue;
    if (Opens(cell)) open = i;
    if (Opens(cell) || open == cells.size()) continue;
    if ((open > 0 && LastOf(cells[open - 1]) >= Flank::kSymbol) ||
        (i + 1 < cells.size() && FirstOf(cells[i + 1]) >= Flank::kSymbol)) {
      cells[open].bytes = cells[i].bytes = std::string_view("**", cell.bytes.size());
    }
  }
}

// Whether two nested delimiters can touch. `deeper` is the cell inside both, if there is one.
bool MayTouch(const Cell& outer, const Cell& inner, const Cell* deeper, bool at_both_ends) {
  if (deeper == nullptr || deeper->IsDelimiter()) return false;
  if (outer.bytes[0] != inner.bytes[0]) {
    return (Opens(inner) ? FirstOf(*deeper) : LastOf(*deeper)) == Flank::kLetter;
  }
  // ***this*** is always strong inside emphasis.
  return outer.bytes[0] != '~' && (!at_both_ends || inner.bytes.size() != 1);
}

// Leaves delimiters touching only where they are sure to be read as meant, and none empty.
Cells Separate(const Cells& cells) {
  // For each delimiter whose partner is here, the index of that.
  std::vector<size_t> partner(cells.size(), kNone);
  std::vector<size_t> open;
  for (size_t i = 0; i < cells.size(); ++i) {
    if (Opens(cells[i])) open.push_back(i);
    if (!Closes(cells[i]) || open.empty()) continue;
    partner[i] = open.back();
    partner[open.back()] = i;
    open.pop_back();
  }
  const auto at = [&](size_t i) { return i < cells.size() ? &cells[i] : nullptr; };
  Cells out;
  for (size_t i = 0; i <= cells.size(); ++i) {
    const Cell& left = i > 0 ? cells[i - 1] : kSpaceCell;
    const Cell& right = i < cells.size() ? cells[i] : kSpaceCell;
    if ((Opens(left) && (right.IsBlank() || Closes(right))) || (left.IsBlank() && Closes(right))) {
      out.push_back(kFillerCell);
    } else if (Closes(left) && Opens(right)) {
      out.push_back(kSpaceCell);
    } else if (left.IsDelimiter() && right.IsDelimiter()) {
      const bool both =
          partner[i - 1] == kNone || partner[i] == kNone || partner[i - 1] == partner[i] + 1;
      if (Opens(left) && !MayTouch(left, right, at(i + 1), both)) {
        out.insert(out.end(), {kFillerCell, kSpaceCell});
      } else if (Closes(left) && !MayTouch(right, left, at(i - 2), both)) {
        out.insert(out.end(), {kSpaceCell, kFillerCell});
      }
    }
    if (i < cells.size()) out.push_back(right);
  }
  return out;
}

// A crowded delimiter must be able to do nothing but its own job.
bool HasRoom(const Cell& delimiter, Flank outside, Flank inside) {
  const bool crowded = delimiter.tag->traits.crowded;
  if (outside == Flank::kSpace) return true;
  if (outside == Flank::kPunctuation) return inside == Flank::kLetter || !crowded;
  return inside == Flank::kLetter && !crowded && delimiter.bytes[0] != '_';
}

Cells MakeRoom(const Cells& cells, Flank before, Flank after) {
  Cells out;
  for (size_t i = 0; i < cells.size(); ++i) {
    const Cell& cell = cells[i];
    const Flank left = i > 0 ? LastOf(cells[i - 1]) : before;
    const Flank right = i + 1 < cells.size() ? FirstOf(cells[i + 1]) : after;
    const bool first = i == 0 || !cells[i - 1].IsDelimiter();
    const bool last = i + 1 == cells.size() || !cells[i + 1].IsDelimiter();
    if (Opens(cell) && first && !HasRoom(cell, left, right)) out.push_back(kSpaceCell);
    out.push_back(cell);
    if (Closes(cell) && last && !HasRoom(cell, right, left)) out.push_back(kSpaceCell);
  }
  return out;
}

// Keeps the meaning of a delimiter that touches the end of `cells` from outside. If it has white
// space `beyond` it, anything else will do here. Otherwise it must find what the source had.
void KeepNeighbour(Cells& cells, char beyond, Flank had, Flank has) {
  if (cells.back().IsDelimiter()) {
    cells.insert(cells.end(), {kSpaceCell, kFillerCell});
    has = Flank::kLetter;
  } else if (has == Flank::kSpace) {
    cells.push_back(kFillerCell);
    has = Flank::kLetter;
  }
  if (IsAmong(static_cast<unsigned char>(beyond), U" \t\r\n|[]") || had == has) return;
  if (had != Flank::kPunctuation || cells.back().kind != Kind::kCharacter) {
    cells.push_back(kFillerCell);
  }
  cells.back().as_reference = had == Flank::kPunctuation;
}

}  // namespace

Pieces TightenEmphasis(const Pieces& pieces, const Frame& frame) {
  const auto is = [&](const Piece& piece, Kind kind) {
    return piece.kind == kind && frame.tags[piece.index].traits.emphasis;
  };
  Pieces out;
  for (const Piece& piece : pieces) {
    size_t at = out.size();
    while (at > 0 && ((piece.IsBlank() && is(out[at - 1], Kind::kOpen)) ||
                      (is(piece, Kind::kClose) && out[at - 1].IsBlank()))) {
      --at;
    }
    const bool doubled = piece.code == ' ' && at > 0 && out[at - 1].code == ' ';
    if (!doubled) out.insert(out.begin() + static_cast<ptrdiff_t>(at), piece);
  }
  TrimBlanks(out);
  return out;
}

Cells SecureEmphasis(Cells cells, const Surroundings& surroundings) {
  const auto& [before, own, after, passage_before, passage_after] = surroundings;
  ReplaceUnderscores(cells);
  cells = Separate(cells);

  const size_t beyond_before = before.find_last_not_of(kDelimiters);
  if (beyond_before + 1 != before.size()) {
    const Flank has = FirstOf(cells.front());
    std::ranges::reverse(cells);
    KeepNeighbour(cells, beyond_before == before.npos ? ' ' : before[beyond_before], FirstOf(own),
                  has);
    std::ranges::reverse(cells);
  }
  const size_t beyond_after = std::min(after.find_first_not_of(kDelimiters), after.size());
  if (beyond_after != 0) {
    KeepNeighbour(cells, beyond_after == after.size() ? ' ' : after[beyond_after], LastOf(own),
                  LastOf(cells.back()));
  }
  return MakeRoom(cells, passage_before ? Flank::kLetter : LastOf(before),
                  passage_after ? Flank::kLetter : FirstOf(after));
}

}  // namespace xiyi::markup
