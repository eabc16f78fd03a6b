#include <algorithm>
#include <map>
#include <span>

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

Flank LastOf(std::string_view bytes) { return FirstOf(bytes.substr(LastCharacterAt(bytes))); }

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
    if (!cell.IsDelimiter() || cell.bytes[0] != '_' || cell.tag->traits.crowded ||
        cell.tag->close.size() > 2) {
      continue;
    }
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
  return inside == Flank::kLetter && !crowded && IsAmong(delimiter.bytes[0], U"*~");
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
    // An attribute list may follow the delimiter.
    if (Closes(cell) && last && cell.bytes.size() <= 2 && !HasRoom(cell, right, left)) {
      out.push_back(kSpaceCell);
    }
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

// Each delimiter with the classes of its neighbours, and those of the passage's ends. It is empty
// if a delimiter stands between a letter and punctuation, where only some parsers take it.
std::string DescribeEmphasis(const Cells& cells) {
  std::string shape;
  const auto add = [&](Flank flank) { shape += static_cast<char>(flank); };
  if (cells.empty()) return shape;
  add(FirstOf(cells.front()));
  for (size_t i = 0; i < cells.size(); ++i) {
    if (!cells[i].IsDelimiter()) continue;
    const Flank left = i > 0 ? LastOf(cells[i - 1]) : Flank::kSpace;
    const Flank right = i + 1 < cells.size() ? FirstOf(cells[i + 1]) : Flank::kSpace;
    const auto [outside, inside] =
        Opens(cells[i]) ? std::pair(left, right) : std::pair(right, left);
    if (outside >= Flank::kSymbol && inside != Flank::kLetter) return {};
    shape.append(Opens(cells[i]) ? "<" : ">").append(cells[i].bytes);
    add(left);
    add(right);
  }
  add(LastOf(cells.back()));
  return shape;
}

// Whether a delimiter opens or closes emphasis depends on the characters beside it. This adds the
// spaces, and failing those the fillers, that make each do its job, those around the passage too.
Cells SecureEmphasis(Cells cells, const Cells& source, const Surroundings& surroundings) {
  const auto& [before, own, after, passage_before, passage_after, asked] = surroundings;
  const std::string shape = DescribeEmphasis(cells);
  if (!shape.empty() && !passage_before && !passage_after && shape == DescribeEmphasis(source)) {
    return cells;
  }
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

// Whether a bare link ends before `rest`. It runs on to white space, less any closing punctuation.
bool EndsLink(std::span<const Cell> rest, const Surroundings& surroundings) {
  for (const Cell& cell : rest) {
    if (cell.kind == Kind::kBreak || cell.code == ' ' || cell.bytes.starts_with('<')) return true;
    if (cell.kind == Kind::kClose && !cell.IsDelimiter()) return true;
    if (cell.kind != Kind::kClose && !IsAmong(cell.code, U".,:?!)")) return false;
  }
  const std::string_view after = surroundings.after;
  const size_t next = after.find_first_not_of("*_~");
  return !surroundings.passage_after &&
         (next == after.npos || IsAmong(static_cast<unsigned char>(after[next]), U" \t\r\n<]|"));
}

// What touches a bare link, up to white space on its right.
std::u32string NeighboursOf(const Cells& cells, size_t link) {
  constexpr size_t kLongest = 16;
  std::u32string neighbours;
  for (size_t i = link - (link > 0); i < cells.size(); ++i) {
    if (i > link && cells[i].IsBlank()) return neighbours;
    if (i > link + kLongest) return {};
    neighbours += cells[i].code;
    for (const char byte : cells[i].bytes.substr(0, 2)) neighbours += static_cast<char32_t>(byte);
  }
  return neighbours + U'\n';
}

// Puts spaces between tags and what would be read as part of them.
Cells KeepApart(const Cells& cells, const Cells& source, const Surroundings& surroundings) {
  std::map<const Tag*, std::u32string> had;
  for (size_t i = 0; i < source.size(); ++i) {
    if (source[i].IsUrl()) had[source[i].tag] = NeighboursOf(source, i);
  }
  const bool alone = !surroundings.passage_before && !surroundings.passage_after;
  Cells out;
  bool link_open = false;
  for (size_t i = 0; i < cells.size(); ++i) {
    const Cell& cell = cells[i];
    const std::string_view left = i > 0 ? cells[i - 1].bytes : surroundings.before;
    const bool begins = i == 0 ? !surroundings.passage_before
                               : cells[i - 1].kind == Kind::kOpen || cells[i - 1].code == '(' ||
                                     cells[i - 1].code == ' ' || cells[i - 1].kind == Kind::kBreak;
    const bool moved_url = cell.IsUrl() && (!alone || had[cell.tag].empty() ||
                                            had[cell.tag] != NeighboursOf(cells, i));
    if ((link_open && cell.kind != Kind::kClose) || (moved_url && !begins) ||
        (left.ends_with('`') && cell.bytes.starts_with('`')) ||
        (left.ends_with(']') && cell.bytes.starts_with('[') && !cell.bytes.starts_with("[^"))) {
      out.push_back(kSpaceCell);
      link_open = false;
    }
    out.push_back(cell);
    if (moved_url) link_open = !EndsLink(std::span(cells).subspan(i + 1), surroundings);
  }
  const std::string_view last = cells.back().bytes;
  const std::string_view after = surroundings.after;
  if (link_open || (last.ends_with('\\') && after.starts_with('|')) ||
      (last.ends_with('`') && after.starts_with('`')) ||
      (last.ends_with(']') &&
       ((after.starts_with('[') && !after.starts_with("[^")) || after.starts_with('(')))) {
    out.push_back(kSpaceCell);
  }
  return out;
}

}  // namespace

Pieces TightenEmphasis(const Pieces& pieces, const Frame& frame) {
  const auto is = [&](const Piece& piece, Kind kind) {
    return piece.kind == kind && frame.tags[piece.index].traits.emphasis;
  };
  Pieces out;
  bool moved = false;
  for (const Piece& piece : pieces) {
    size_t at = out.size();
    while (at > 0 && ((piece.IsBlank() && is(out[at - 1], Kind::kOpen)) ||
                      (is(piece, Kind::kClose) && out[at - 1].IsBlank()))) {
      --at;
    }
    moved = at != out.size() || (moved && piece.IsBlank());
    const bool doubled = moved && piece.code == ' ' && at > 0 && out[at - 1].code == ' ';
    if (!doubled) out.insert(out.begin() + static_cast<ptrdiff_t>(at), piece);
  }
  TrimBlanks(out);
  return out;
}

std::string WriteMarkdown(const Pieces& pieces, const Frame& frame,
                          const Surroundings& surroundings) {
  const Cells source = SourceCells(frame, surroundings);
  const Cells apart = KeepApart(CellsOf(pieces, frame), source, surroundings);
  return EscapeMarkdown(SecureEmphasis(apart, source, surroundings), frame, surroundings);
}

}  // namespace xiyi::markup
