#include <algorithm>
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

// Whether a delimiter opens or closes emphasis depends on the characters beside it. This adds the
// spaces, and failing those the fillers, that make each do its job, those around the passage too.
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

// Puts spaces between tags and what would be read as part of them.
Cells KeepApart(const Cells& cells, const Surroundings& surroundings) {
  Cells out;
  bool link_open = false;
  for (size_t i = 0; i < cells.size(); ++i) {
    const Cell& cell = cells[i];
    const std::string_view left = i > 0 ? cells[i - 1].bytes : surroundings.before;
    const bool begins = i == 0 ? !surroundings.passage_before
                               : cells[i - 1].kind == Kind::kOpen || cells[i - 1].code == '(' ||
                                     cells[i - 1].code == ' ' || cells[i - 1].kind == Kind::kBreak;
    if ((link_open && cell.kind != Kind::kClose) || (cell.IsUrl() && !begins) ||
        (left.ends_with('`') && cell.bytes.starts_with('`')) ||
        (left.ends_with(']') && cell.bytes.starts_with('['))) {
      out.push_back(kSpaceCell);
      link_open = false;
    }
    out.push_back(cell);
    if (cell.IsUrl()) link_open = !EndsLink(std::span(cells).subspan(i + 1), surroundings);
  }
  const std::string_view last = cells.back().bytes;
  const std::string_view after = surroundings.after;
  if (link_open || (last.ends_with('\\') && after.starts_with('|')) ||
      (last.ends_with('`') && after.starts_with('`')) ||
      (last.ends_with(']') && (after.starts_with('[') || after.starts_with('(')))) {
    out.push_back(kSpaceCell);
  }
  return out;
}

class Escaper {
 public:
  Escaper(const Cells& cells, const Frame& frame, const Surroundings& surroundings)
      : cells_(cells),
        surroundings_(surroundings),
        foreign_(ForeignEscapes(cells, frame, surroundings)),
        line_start_(frame.place == Place::kMarkdown) {}

  std::string Write() && {
    for (size_t i = 0; i < cells_.size(); ++i) {
      const Cell& cell = cells_[i];
      if (cell.kind != Kind::kCharacter) {
        const bool opens_block = cell.tag != nullptr && cell.tag->traits.opens_block;
        if (opens_block && line_start_) text::AppendUtf8(kFiller, out_);
        out_ += cell.bytes;
      } else if (cell.as_reference) {
        AppendReference(cell.code, out_);
      } else {
        // No escape keeps an address from becoming a link.
        if (cell.code == '@' && StartsDomain(i + 1)) text::AppendUtf8(kFiller, out_);
        out_ += foreign_[i];
        if (foreign_[i].empty()) {
          if (NeedsEscape(i)) out_ += '\\';
          text::AppendUtf8(cell.code, out_);
        }
      }
      in_number_ = (line_start_ || in_number_) && IsAsciiDigit(cell.code);
      line_start_ = cell.kind == Kind::kBreak || (line_start_ && cell.IsBlank());
    }
    return std::move(out_);
  }

 private:
  char32_t At(size_t i) const { return FirstAt(cells_, i, surroundings_); }

  bool IsPlainWord(size_t i) const {
    return i < cells_.size() && IsAsciiWord(cells_[i].code) && !cells_[i].as_reference;
  }

  bool StartsDomain(size_t i) const {
    if (out_.empty() || out_.back() == ' ') return false;
    while (i < cells_.size() && (IsAsciiWord(At(i)) || IsAmong(At(i), U"-_"))) ++i;
    return At(i) == '.' && IsAsciiWord(At(i + 1));
  }

  bool NeedsEscape(size_t i) const {
    const char32_t code = cells_[i].code;
    const char32_t next = At(i + 1);
    const bool open_ended = i + 1 == cells_.size() && surroundings_.passage_after;
    const bool after_bracket =
        i > 0 ? cells_[i - 1].bytes.ends_with(']')
              : surroundings_.before.ends_with(']') || surroundings_.passage_before;
    if (IsAmong(code, U"\\`*[]<~|") || (line_start_ && IsAmong(code, U"#>+-=:"))) return true;
    // "!!! note" and "??? note" are directives.
    if (line_start_ && IsAmong(code, U"!?") && next == code && At(i + 2) == code) return true;
    switch (code) {
      case '_':
        return !IsPlainWord(i - 1) || !IsPlainWord(i + 1);
      case '&':
        return IsAsciiWord(next) || next == '#' || open_ended;
      case '!':
        return next == '[' || open_ended;
      case '#':  // After a space, these could close a heading.
        return (i == 0 || cells_[i - 1].IsBlank()) && (next == '#' || i + 1 == cells_.size());
      case '(':
        return after_bracket;
      case ':':
        return after_bracket || (next == '/' && At(i + 2) == '/');
      case '.':
        return out_.ends_with("www") || (in_number_ && text::IsSpace(next));
      case ')':
        return in_number_ && text::IsSpace(next);
      default:
        return false;
    }
  }

  const Cells& cells_;
  const Surroundings& surroundings_;
  std::vector<std::string_view> foreign_;
  std::string out_;
  bool line_start_;
  bool in_number_ = false;  // The line has only digits so far, as a list item's would.
};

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

std::string WriteMarkdown(const Pieces& pieces, const Frame& frame,
                          const Surroundings& surroundings) {
  const Cells cells = SecureEmphasis(KeepApart(CellsOf(pieces, frame), surroundings), surroundings);
  return Escaper(cells, frame, surroundings).Write();
}

}  // namespace xiyi::markup
