#include <span>

#include "translation/markup/characters.h"
#include "translation/markup/writer.h"

namespace xiyi::markup {
namespace {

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

std::string WriteMarkdown(const Pieces& pieces, const Frame& frame,
                          const Surroundings& surroundings) {
  const Cells cells = SecureEmphasis(KeepApart(CellsOf(pieces, frame), surroundings), surroundings);
  return Escaper(cells, frame, surroundings).Write();
}

}  // namespace xiyi::markup
