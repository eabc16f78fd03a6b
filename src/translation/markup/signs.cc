#include "translation/markup/signs.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string>

#include "translation/markup/characters.h"

namespace xiyi::markup {
namespace {

// These make markup with a partner, so their order among each other and among tags matters.
constexpr std::u32string_view kPairedSigns = U"*_~`^=+$[";

constexpr std::array<char, 0x80> kAsciiTable = [] {
  std::array<char, 0x80> table{};
  for (size_t i = 0; i < table.size(); ++i) table[i] = static_cast<char>(i);
  return table;
}();

// ASCII punctuation stands for itself, and a letter for each other class of characters.
char ClassOf(char32_t code) {
  if (text::IsSpace(code)) return ' ';
  if (IsAsciiPunctuation(code)) return static_cast<char>(code);
  if (IsAsciiDigit(code)) return '0';
  return IsWordCharacter(code) ? 'a' : 'p';
}

struct Occurrence {
  size_t cell;
  std::string context;  // What decides its meaning, as far as its own passage does.
  std::string place;    // How many tags come before it, and which was the last.
  std::string_view spelling{};
};

class SignReader {
 public:
  SignReader(const Cells& cells, const Frame& frame, const Surroundings& surroundings)
      : cells_(cells), frame_(frame), surroundings_(surroundings) {}

  // By their sign. Both square brackets are under the first.
  std::map<char32_t, std::vector<Occurrence>> Read() const {
    std::map<char32_t, std::vector<Occurrence>> signs;
    size_t tags = 0;
    std::string place;
    bool line_start = frame_.place == Place::kMarkdown;
    bool in_number = false;
    for (size_t i = 0; i < cells_.size(); ++i) {
      const Cell& cell = cells_[i];
      if (cell.tag != nullptr) {
        place = std::to_string(++tags);
        place += cell.bytes.substr(0, 2);
      } else if (IsAsciiPunctuation(cell.code)) {
        signs[cell.code == ']' ? '[' : cell.code].push_back(
            {i, ContextOf(i, line_start || in_number), place});
      }
      in_number = (line_start || in_number) && IsAsciiDigit(cell.code);
      line_start = cell.kind == Kind::kBreak || (line_start && cell.IsBlank());
    }
    return signs;
  }

 private:
  char Before(size_t i) const {
    if (i > 0 && cells_[i - 1].as_reference) return ';';
    return i > 0 && cells_[i - 1].IsBlank() ? ' ' : ClassOf(LastBefore(cells_, i, surroundings_));
  }

  char After(size_t i) const {
    if (i + 1 < cells_.size() && cells_[i + 1].as_reference) return '&';
    return ClassOf(FirstAt(cells_, i + 1, surroundings_));
  }

  std::string ContextOf(size_t i, bool line_start) const {
    const char sign = static_cast<char>(cells_[i].code);
    const auto only = [](char found, std::u32string_view relevant) {
      return IsAmong(found, relevant) ? found : '.';
    };
    switch (sign) {
      case '[':
        return {sign, only(Before(i), U"![]"), only(After(i), U"![^")};
      case ']':
        return {sign, only(After(i), U"([]{")};
      case '|':
      case '}':
        return {sign};
      case '{':
        return {sign, only(Before(i), U"{$)]`*_"), only(After(i), U"{%#:_*!/.+-=~>")};
      case '\\':
        return {sign,
                i + 1 == cells_.size() || cells_[i + 1].kind == Kind::kBreak ? 'n' : After(i)};
      case '<':
        return TagShape(i);
      default:
        const bool opens_block = line_start && IsAmong(sign, U"#>+-*=:!?/.)~`");
        return {opens_block ? '^' : sign, Before(i), After(i)};
    }
  }

  // <名字> is text, but <name> would be a tag.
  std::string TagShape(size_t i) const {
    std::string shape{'<'};
    for (size_t at = i + 1; at < std::min(cells_.size() + 1, i + 200); ++at) {
      const char32_t code = FirstAt(cells_, at, surroundings_);
      const char found = code >= 0x80 ? 'p' : ClassOf(code);
      if (found != shape.back()) shape += found;
      if (found == '>') return shape;
      if (at == i + 1 && !IsAmong(found, U"a/!?")) break;
    }
    return shape.substr(0, 2);
  }

  const Cells& cells_;
  const Frame& frame_;
  const Surroundings& surroundings_;
};

// Whether these brackets pair up, each within one element.
bool AreBalanced(const std::vector<Occurrence>& brackets, const Cells& cells) {
  if (brackets.size() % 2 != 0) return false;
  for (size_t i = 0; i < brackets.size(); i += 2) {
    if (brackets[i].context[0] != '[' || brackets[i + 1].context[0] != ']') return false;
    for (size_t at = brackets[i].cell; at < brackets[i + 1].cell; ++at) {
      if (cells[at].kind != Kind::kAtom && cells[at].bytes.find_first_of("[]") != std::string::npos)
        return false;
    }
  }
  return true;
}

// Whether a sign that pairs has nothing to pair with.
bool IsLone(char32_t sign, const std::vector<Occurrence>& all, const Cells& cells,
            const Surroundings& surroundings) {
  const auto has = [&](std::string_view bytes) {
    return bytes.find(static_cast<char>(sign)) != bytes.npos;
  };
  const std::string_view before = surroundings.before;
  return all.size() == 1 && sign != '[' && (sign == '^' || all[0].context[0] != '^') &&
         !has(before.substr(before.size() - std::min<size_t>(before.size(), 4))) &&
         !has(surroundings.after.substr(0, 4)) && std::ranges::none_of(cells, has, &Cell::bytes);
}

}  // namespace

std::vector<std::string_view> SourceSpellings(const Cells& cells, const Frame& frame,
                                              const Surroundings& surroundings) {
  std::vector<std::string_view> out(cells.size());
  const auto written = SignReader(cells, frame, surroundings).Read();
  if (written.empty()) return out;
  const Cells source = SourceCells(frame, surroundings);
  // The frame lists every sign if any is escaped, and else only dollars.
  std::vector<std::string_view> spellings(source.size());
  auto listed = frame.signs.begin();
  for (size_t i = 0; i < source.size(); ++i) {
    if (!IsAsciiPunctuation(source[i].code)) continue;
    if (listed != frame.signs.end() && listed->code == source[i].code) {
      spellings[i] = (listed++)->escape;
    }
    if (spellings[i].empty()) spellings[i] = {&kAsciiTable[source[i].code], 1};
  }

  for (const auto& [sign, had] : SignReader(source, frame, surroundings).Read()) {
    const auto found = written.find(sign);
    if (found == written.end()) continue;
    const std::vector<Occurrence>& has = found->second;
    const auto same = [&](auto member) { return std::ranges::equal(has, had, {}, member, member); };
    const bool paired = IsAmong(sign, kPairedSigns);
    const bool in_turn = same(&Occurrence::context) &&
                         (!paired || same(&Occurrence::place) ||
                          (sign == '[' && AreBalanced(has, cells) && AreBalanced(had, source)));
    if (in_turn || (paired && had.size() == 1 && IsLone(sign, has, cells, surroundings))) {
      for (size_t i = 0; i < has.size(); ++i) out[has[i].cell] = spellings[had[i].cell];
      continue;
    }
    std::multiset<std::string_view> bare;
    for (const Occurrence& one : had) {
      if (spellings[one.cell].size() > 1) {
        bare.clear();
        break;
      }
      // With spaces on both sides, most signs pair with nothing.
      const bool inert = one.context.ends_with("  ") && !IsAmong(sign, U"`$");
      if (!paired || inert) bare.insert(one.context);
    }
    for (const Occurrence& one : has) {
      const auto match = bare.find(one.context);
      if (match == bare.end()) continue;
      bare.erase(match);
      out[one.cell] = {&kAsciiTable[cells[one.cell].code], 1};
    }
  }
  // No one knows yet what the next passage begins with, or the last one ends with.
  if (surroundings.passage_before && out.front().size() == 1) out.front() = {};
  if (surroundings.passage_after && out.back().size() == 1) out.back() = {};
  return out;
}

}  // namespace xiyi::markup
