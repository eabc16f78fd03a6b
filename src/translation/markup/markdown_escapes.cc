#include <algorithm>
#include <array>
#include <span>

#include "translation/markup/characters.h"
#include "translation/markup/writer.h"

namespace xiyi::markup {
namespace {

// Every dialect takes a backslash before these. Python-Markdown knows few others, and \( and \[
// open formulas, so the rest are written as character references.
constexpr std::u32string_view kBackslashed = U"\\`*_#+-.!>";

class Escaper {
 public:
  Escaper(const Cells& cells, const Frame& frame, const Surroundings& surroundings)
      : cells_(cells),
        surroundings_(surroundings),
        foreign_(ForeignEscapes(cells, frame, surroundings)),
        line_start_(frame.place == Place::kMarkdown) {
    for (size_t i = 1; i < cells.size(); ++i) {
      if (cells[i - 1].code == '+' && cells[i].code == '+') last_pluses_ = i - 1;
    }
  }

  std::string Write() && {
    for (size_t i = 0; i < cells_.size(); ++i) {
      const Cell& cell = cells_[i];
      if (line_start_) starts_with_bracket_ = At(i) == '[';
      if (cell.kind != Kind::kCharacter) {
        const bool opens_block = cell.tag != nullptr && cell.tag->traits.opens_block;
        if (opens_block && line_start_) text::AppendUtf8(kFiller, out_);
        out_ += cell.bytes;
      } else if (cell.as_reference || StartsModule(i)) {
        AppendReference(cell.code, out_);
      } else {
        WriteCharacter(i);
      }
      in_number_ = (line_start_ || in_number_) && IsAsciiDigit(cell.code);
      line_start_ = cell.kind == Kind::kBreak || (line_start_ && cell.IsBlank());
    }
    return std::move(out_);
  }

 private:
  char32_t At(size_t i) const { return FirstAt(cells_, i, surroundings_); }

  void WriteCharacter(size_t i) {
    const char32_t code = cells_[i].code;
    // No escape keeps an address from becoming a link.
    if (code == '@' && StartsDomain(i + 1)) text::AppendUtf8(kFiller, out_);
    if (foreign_[i].size() > 1) {
      out_ += foreign_[i];
    } else if (!IsAsciiPunctuation(code) ||
               (!IsMarkup(i) && (!foreign_[i].empty() || !MayBeMarkup(i)))) {
      text::AppendUtf8(code, out_);
    } else if (IsAmong(code, kBackslashed)) {
      out_ += {'\\', static_cast<char>(code)};
    } else if (code == '<' || code == '&') {
      out_ += code == '<' ? "&lt;" : "&amp;";
    } else {
      AppendReference(code, out_);
    }
  }

  bool IsPlainWord(size_t i) const {
    return i < cells_.size() && IsWordCharacter(cells_[i].code) && !cells_[i].as_reference;
  }

  // The first cell from `i` on that is no letter or digit of ASCII, nor one of `others`.
  size_t SkipName(size_t i, std::u32string_view others) const {
    const auto in_name = [&](char32_t code) { return IsAsciiWord(code) || IsAmong(code, others); };
    while (i < cells_.size() && in_name(cells_[i].code)) ++i;
    return i;
  }

  bool StartsDomain(size_t i) const {
    if (out_.empty() || out_.back() == ' ') return false;
    const size_t end = SkipName(i, U"-_");
    return At(end) == '.' && IsAsciiWord(At(end + 1));
  }

  // To MDX, a paragraph that begins so is JavaScript.
  bool StartsModule(size_t i) const {
    const std::string_view before = surroundings_.before;
    if (i > 0 || !line_start_ || (!before.empty() && !before.ends_with('\n'))) return false;
    return std::ranges::any_of(std::array{"import ", "export "}, [&](std::string_view word) {
      return !surroundings_.own.starts_with(word) && cells_.size() > word.size() &&
             std::ranges::equal(std::span(cells_).first(word.size()), word, {}, &Cell::code,
                                [](char byte) { return static_cast<char32_t>(byte); });
    });
  }

  // What the words beside a sign make of it, even if the source had the sign.
  bool IsMarkup(size_t i) const {
    const char32_t next = At(i + 1);
    switch (cells_[i].code) {
      case '&':
        return next == '#' || (IsAsciiWord(next) && At(SkipName(i + 1, U"")) == ';') ||
               (surroundings_.passage_after && SkipName(i + 1, U"") == cells_.size());
      case ':': {
        const size_t end = SkipName(i + 1, U"_+-");
        const bool emoji = end > i + 1 && At(end) == ':' && !IsAsciiWord(At(end + 1)) &&
                           (out_.empty() || !IsAsciiWord(out_.back()));
        return emoji || (starts_with_bracket_ && out_.ends_with(']') && IsOneWord(i + 1)) ||
               (next == '/' && At(i + 2) == '/' && IsWordCharacter(At(i + 3)));
      }
      case '.':
        return out_.ends_with("www");
      default:
        return false;
    }
  }

  // Whether the rest of the line could be the target and title of a link's definition.
  bool IsOneWord(size_t i) const {
    if (At(i) == '<') return true;
    while (i < cells_.size() && cells_[i].IsBlank()) ++i;
    const size_t limit = std::min(cells_.size(), i + 256);
    while (i < limit && cells_[i].code != ' ' && cells_[i].kind != Kind::kBreak) ++i;
    while (i < limit && cells_[i].code == ' ') ++i;
    return i == limit || cells_[i].kind == Kind::kBreak || IsAmong(At(i), U"\"'(");
  }

  // For a sign that the model added or moved.
  bool MayBeMarkup(size_t i) const {
    const char32_t code = cells_[i].code;
    const char32_t next = At(i + 1);
    const char32_t previous = LastBefore(cells_, i, surroundings_);
    const bool open_ended = i + 1 == cells_.size() && surroundings_.passage_after;
    const bool after_bracket =
        i > 0 ? out_.ends_with(']') : previous == ']' || surroundings_.passage_before;
    if (IsAmong(code, U"\\`*[]~|^") || (line_start_ && IsAmong(code, U"#>="))) return true;
    if (line_start_ && IsAmong(code, U"+-:") && !IsPlainWord(i + 1)) return true;
    // "!!! note", "??? note" and "/// note" open blocks.
    if (line_start_ && IsAmong(code, U"!?/") && next == code && At(i + 2) == code) return true;
    switch (code) {
      case '<':
        return next != ' ';
      case '_':
        return !IsPlainWord(i - 1) || !IsPlainWord(i + 1);
      case '=':
        return next == '=' || previous == '=';
      case '+':  // Keys are between two pairs.
        return next == '+' && i + 2 < last_pluses_ && !text::IsSpace(At(i + 2));
      case '!':
        return next == '[' || open_ended;
      case '#':  // Python-Markdown takes these from the end of a heading, even without a space.
        return next == '#' || i + 1 == cells_.size();
      case '(':
        return after_bracket;
      case ':':  // Python-Markdown finds an emoji's code even inside a word.
        return (i == 0 && after_bracket) || (next == '/' && At(i + 2) == '/') ||
               (IsAsciiLetter(next) && At(SkipName(i + 1, U"_+-")) == ':');
      case '.':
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
  size_t last_pluses_ = 0;
  bool line_start_;
  bool starts_with_bracket_ = false;  // The line does.
  bool in_number_ = false;            // The line has only digits so far, as a list item's would.
};

}  // namespace

std::string EscapeMarkdown(const Cells& cells, const Frame& frame,
                           const Surroundings& surroundings) {
  return Escaper(cells, frame, surroundings).Write();
}

}  // namespace xiyi::markup
