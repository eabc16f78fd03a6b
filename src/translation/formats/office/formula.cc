#include "translation/formats/office/formula.h"

#include <algorithm>
#include <utility>

#include "files/rows/xlsx/archive.h"
#include "translation/markup/characters.h"

namespace xiyi::formats::office {
namespace {

using rows::xlsx::ParseNumber;

// One side of a colon. A row or a column that it lacks is -1.
struct Corner {
  int32_t row = -1;
  int32_t column = -1;
  bool fixed_row = true;
  bool fixed_column = true;
};

std::optional<Corner> ParseCorner(std::string_view text) {
  const auto take_dollar = [&] {
    const bool fixed = text.starts_with('$');
    text.remove_prefix(fixed ? 1 : 0);
    return fixed;
  };
  Corner corner;
  bool fixed = take_dollar();
  int32_t column = 0;
  for (; !text.empty() && markup::IsAsciiLetter(text[0]); text.remove_prefix(1)) {
    column = column * 26 + (text[0] | 0x20) - 'a' + 1;
    if (column > kColumns) return std::nullopt;
  }
  if (column > 0) {
    corner.column = column - 1;
    corner.fixed_column = std::exchange(fixed, take_dollar());
    if (text.empty()) return corner;
  }
  const int32_t row = ParseNumber<int32_t>(text).value_or(0);
  if (row < 1 || row > kRows) return std::nullopt;
  corner.row = row - 1;
  corner.fixed_row = fixed;
  return corner;
}

bool ReadArea(std::string_view text, Reference& reference) {
  const size_t colon = text.find(':');
  auto first = ParseCorner(text.substr(0, colon));
  auto last = colon == text.npos ? first : ParseCorner(text.substr(colon + 1));
  if (!first || !last || (first->row < 0) != (last->row < 0) ||
      (first->column < 0) != (last->column < 0) ||
      (colon == text.npos && (first->row < 0 || first->column < 0))) {
    return false;
  }
  const auto [upper, lower] = std::ranges::minmax(*first, *last, {}, &Corner::row);
  const auto [left, right] = std::ranges::minmax(*first, *last, {}, &Corner::column);
  Area& area = reference.area.emplace();
  if (upper.row >= 0) std::tie(area.top, area.bottom) = std::pair(upper.row, lower.row);
  if (left.column >= 0) std::tie(area.left, area.right) = std::pair(left.column, right.column);
  // In $A$1:A1 either corner may come to be the outer one.
  const bool same_rows = upper.fixed_row == lower.fixed_row;
  const bool same_columns = left.fixed_column == right.fixed_column;
  reference.fixed = {upper.fixed_row && same_rows, left.fixed_column && same_columns,
                     lower.fixed_row && same_rows, right.fixed_column && same_columns};
  return true;
}

struct FormulaToken {
  enum class Type { kLiteral, kNumber, kReference, kOpen, kClose, kComma, kOperator };

  Type type;
  std::string text{};  // That of kOpen is its function's name, in small letters.
  Reference reference{};
};

class FormulaLexer {
  using enum FormulaToken::Type;

 public:
  explicit FormulaLexer(std::string_view formula) : rest_(formula) {
    while (!rest_.empty()) ReadToken();
  }

  std::vector<FormulaToken> tokens;

 private:
  static bool InWord(char byte) {
    return markup::IsAsciiWord(byte) || (byte & 0x80) != 0 || markup::IsAmong(byte, U"_.$\\?");
  }

  size_t WordEnd(size_t from) const {
    while (from < rest_.size() && InWord(rest_[from])) ++from;
    return from;
  }

  char At(size_t index) const { return index < rest_.size() ? rest_[index] : '\0'; }

  std::string_view Take(size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  // Within quotes, a quote is doubled.
  std::string TakeQuoted() {
    const char quote = Take(1)[0];
    std::string value;
    while (true) {
      value += Take(rest_.find(quote));
      Take(1);
      if (At(0) != quote) return value;
      value += Take(1);
    }
  }

  void ReadToken() {
    const char first = rest_[0];
    if (first == '"') return tokens.push_back({kLiteral, TakeQuoted()});
    if (first == '\'' || first == '[' || InWord(first)) return ReadOperand();
    Take(1);
    if (first == '(' || first == '{') return tokens.push_back({kOpen});
    if (first == ')' || first == '}') return tokens.push_back({kClose});
    if (first == ',' || first == ';') return tokens.push_back({kComma});
    if (markup::IsAmong(first, U"<>") && markup::IsAmong(At(0), U">=")) {
      return tokens.push_back({kOperator, first + std::string(Take(1))});
    }
    if (first > ' ') tokens.push_back({kOperator, std::string(1, first)});
  }

  // With the ! after them. Another workbook's start with its number in brackets.
  std::string TakeSheets() {
    std::string sheets;
    if (At(0) == '\'') {
      sheets = TakeQuoted();
    } else {
      size_t end = 0;
      if (At(0) == '[') {
        for (end = 1; markup::IsAsciiDigit(At(end));) ++end;
        if (At(end++) != ']') return {};
      }
      end = WordEnd(end);
      if (At(end) == ':' && !ParseArea(rest_.substr(0, end))) end = WordEnd(end + 1);
      if (At(end) != '!') return {};
      sheets = Take(end);
    }
    if (At(0) == '!') Take(1);
    return sheets;
  }

  void ReadOperand() {
    const std::string sheets = TakeSheets();
    Reference reference{.first_sheet = sheets.substr(0, sheets.find(':')),
                        .last_sheet = sheets.substr(sheets.find(':') + 1)};
    const size_t end = WordEnd(0);
    const size_t range_end = At(end) == ':' ? WordEnd(end + 1) : end;
    if (At(end) == '(') {
      std::string name = markup::AsciiLowerCase(Take(end));
      Take(1);
      // Newer functions are stored as _xlfn.NAME.
      while (name.starts_with("_xl") && name.find('.') != name.npos)
        name.erase(0, name.find('.') + 1);
      return tokens.push_back({kOpen, std::move(name)});
    }
    if (At(end) != '[' && At(range_end) != '!' && At(range_end) != '(' &&
        ReadArea(rest_.substr(0, range_end), reference)) {
      Take(range_end);
    } else if (At(end) != '[' && ReadArea(rest_.substr(0, end), reference)) {
      Take(end);
    } else if (markup::IsAsciiDigit(At(0)) || At(0) == '.') {
      return tokens.push_back({kNumber, std::string(Take(end))});
    } else {
      reference.name = Take(end);
      if (At(0) == '[') ReadBrackets(reference);
    }
    Add(std::move(reference));
  }

  // As in Sales[Price], Sales[@Price] or Sales[[#This Row],[From]:[To]].
  void ReadBrackets(Reference& reference) {
    std::string word;
    bool special = false;
    size_t depth = 0;
    do {
      const char byte = Take(1)[0];
      if (byte == '[') {
        ++depth;
        word.clear();
        special = At(0) == '#';
        if (At(0) == '@') Take(1);
      } else if (byte == ']') {
        --depth;
        if (special) reference.with_header |= word == "#All" || word == "#Headers";
        if (!special && !word.empty()) reference.columns.push_back(word);
        special = true;  // Until the next bracket opens.
      } else {
        word += byte == '\'' ? Take(1) : std::string_view(&byte, 1);
      }
    } while (depth > 0 && !rest_.empty());
  }

  void Add(Reference reference) {
    const size_t count = tokens.size();
    // As in Data!A1:Data!B5.
    if (reference.area && count > 1 && tokens[count - 1].type == kOperator &&
        tokens[count - 1].text == ":" && tokens[count - 2].reference.area) {
      tokens.pop_back();
      Reference& first = tokens.back().reference;
      first.area = first.area->With(*reference.area);
      first.fixed = {};
    } else {
      tokens.push_back({kReference, {}, std::move(reference)});
    }
  }

  std::string_view rest_;
};

class UseFinder {
  using enum FormulaToken::Type;

 public:
  UseFinder(std::string_view formula, Use use)
      : tokens_(FormulaLexer(formula).tokens), whole_use_(use), places_(tokens_.size()), calls_(1) {
    calls_[0] = {{}, 0, tokens_.size(), {0}};
    std::vector<size_t> open = {0};
    for (size_t i = 0; i < tokens_.size(); ++i) {
      Call& call = calls_[open.back()];
      places_[i] = {open.back(), call.arguments.size() - 1};
      if (tokens_[i].type == kComma) {
        call.arguments.push_back(i + 1);
      } else if (tokens_[i].type == kClose && open.size() > 1) {
        call.close = i;
        open.pop_back();
      } else if (tokens_[i].type == kOpen) {
        open.push_back(calls_.size());
        calls_.push_back({tokens_[i].text, i, tokens_.size(), {i + 1}});
      }
    }
  }

  Dependencies Find() && {
    for (const Call& call : calls_) {
      found_.indirect |= call.name == "indirect";
      // It may be a function that the workbook defines.
      if (!call.name.empty()) found_.references.push_back({.name = std::string(call.name)});
    }
    for (size_t i = 0; i < tokens_.size(); ++i) {
      if (tokens_[i].type == kLiteral && found_.indirect) ReadAsReference(tokens_[i].text);
      if (tokens_[i].type == kLiteral && IsShown(i)) found_.shown.push_back(tokens_[i].text);
      if (tokens_[i].type != kReference) continue;
      tokens_[i].reference.use = UseOf(i);
      found_.references.push_back(std::move(tokens_[i].reference));
    }
    return std::move(found_);
  }

 private:
  struct Call {
    std::string_view name;
    size_t open = 0;
    size_t close = 0;
    std::vector<size_t> arguments;  // Their first tokens.
  };
  struct Position {
    size_t call = 0;
    size_t argument = 0;
  };

  static text::Span Argument(const Call& call, size_t index) {
    if (index >= call.arguments.size()) return {};
    const bool last = index + 1 == call.arguments.size();
    return {call.arguments[index], last ? call.close : call.arguments[index + 1] - 1};
  }

  // The text of an argument that is one token of that type.
  std::optional<std::string_view> Only(const Call& call, size_t index,
                                       FormulaToken::Type type) const {
    const text::Span argument = Argument(call, index);
    if (argument.size() != 1 || tokens_[argument.begin].type != type) return std::nullopt;
    return tokens_[argument.begin].text;
  }

  void ReadAsReference(std::string_view literal) {
    for (FormulaToken& token : FormulaLexer(literal).tokens) {
      if (token.type == kReference) found_.references.push_back(std::move(token.reference));
    }
  }

  // Whether a text is a result, or is joined to one.
  bool IsShown(size_t token) const {
    const Call& call = calls_[places_[token].call];
    const size_t index = places_[token].argument;
    const bool whole = &call == calls_.data();
    if (Argument(call, index).size() > 1) {
      const auto joins = [&](size_t i) { return i < tokens_.size() && tokens_[i].text == "&"; };
      return (whole || call.name == "if") && (joins(token - 1) || joins(token + 1));
    }
    return whole || markup::IsListed(call.name, " concat concatenate ") ||
           (index > 0 &&
            markup::IsListed(call.name, " if ifs iferror ifna choose switch hyperlink "));
  }

  Use UseOf(size_t token) {
    const Call& call = calls_[places_[token].call];
    const size_t index = places_[token].argument;
    const text::Span argument = Argument(call, index);
    if (argument.size() == 3 && token != argument.begin + 1) {
      const FormulaToken& sign = tokens_[argument.begin + 1];
      const FormulaToken& other = tokens_[token == argument.begin ? token + 2 : token - 2];
      if (sign.type == kOperator && (sign.text == "=" || sign.text == "<>") &&
          (other.type == kLiteral || other.type == kNumber)) {
        found_.literals.push_back(other.text);
        return {Use::Reach::kNothing};
      }
      // Any text is greater than any number.
      if (sign.type == kOperator && markup::IsListed(sign.text, " < <= > >= ") &&
          other.type == kNumber) {
        return {Use::Reach::kNothing};
      }
    }
    if (argument.size() != 1) return {};
    if (call.name == "offset" && index == 0) {
      if (UseOfArgument({call.open, call.close + 1}).reach == Use::Reach::kNothing) {
        return {Use::Reach::kNothing};
      }
      const bool same_columns = (Argument(call, 2).empty() || Only(call, 2, kNumber) == "0") &&
                                (Argument(call, 4).empty() || Only(call, 4, kNumber) == "1");
      return {same_columns ? Use::Reach::kWholeColumns : Use::Reach::kSheet};
    }
    return UseOfArgument(argument);
  }

  // Of tokens that give a reference.
  Use UseOfArgument(text::Span operand) {
    const Call& call = calls_[places_[operand.begin].call];
    const size_t index = places_[operand.begin].argument;
    if (Argument(call, index) != operand) return {};
    if (&call == calls_.data()) return whole_use_;
    const auto is = [&](std::string_view names) { return markup::IsListed(call.name, names); };
    if (is(" sum average count counta countblank min max median product stdev stdev.s stdev.p var"
           " var.s var.p subtotal large small row rows column columns isblank istext isnontext"
           " isnumber iserror iserr isna isformula rank rank.eq rank.avg sumproduct sumsq aggregate"
           " stdevp varp mode mode.sngl percentile percentile.inc quartile quartile.inc percentrank"
           " trimmean geomean frequency correl slope intercept npv irr averagea mina maxa n ")) {
      return {Use::Reach::kNothing};
    }
    if (is(" vlookup ") && index == 1) {
      return {.looked_up = ParseNumber<int32_t>(Only(call, 2, kNumber).value_or("")).value_or(0)};
    }
    // These take pairs of a range and a criterion, and the numbers before or after them.
    const bool numbers_first = is(" sumifs averageifs maxifs minifs ");
    if (!numbers_first && !is(" countif countifs sumif averageif ")) return {};
    const bool numbers = numbers_first ? index == 0 : index == 2 && !is(" countifs ");
    const bool tested = index % 2 == (numbers_first ? 1 : 0);
    if (numbers || (tested && TestsForOneText(call, index + 1))) return {Use::Reach::kNothing};
    return {};
  }

  bool TestsForOneText(const Call& call, size_t index) {
    std::optional<std::string_view> criterion = Only(call, index, kLiteral);
    if (!criterion) criterion = Only(call, index, kNumber);
    if (!criterion || criterion->find_first_of("*?~") != criterion->npos) return false;
    const size_t value = std::min(criterion->find_first_not_of("<>="), criterion->size());
    const std::string_view sign = criterion->substr(0, value);
    found_.literals.emplace_back(criterion->substr(value));
    return sign.empty() || sign == "=" || sign == "<>" ||
           ParseNumber<double>(criterion->substr(value)).has_value();
  }

  std::vector<FormulaToken> tokens_;
  Use whole_use_;
  std::vector<Position> places_;  // Of each token.
  std::vector<Call> calls_;       // The first is the whole formula.
  Dependencies found_;
};

}  // namespace

Area Area::With(const Area& other) const {
  return {std::min(top, other.top), std::min(left, other.left), std::max(bottom, other.bottom),
          std::max(right, other.right)};
}

std::optional<Area> ParseArea(std::string_view text) {
  Reference reference;
  ReadArea(text, reference);
  return reference.area;
}

std::vector<Area> ParseAreas(std::string_view text) {
  std::vector<Area> areas;
  while (!text.empty()) {
    const size_t end = std::min(text.find(' '), text.size() - 1) + 1;
    if (const auto area = ParseArea(text::Trim(text.substr(0, end)))) areas.push_back(*area);
    text.remove_prefix(end);
  }
  return areas;
}

std::string CellName(int32_t row, int32_t column) {
  std::string name;
  for (++column; column > 0; column = (column - 1) / 26) {
    name.insert(name.begin(), static_cast<char>('A' + (column - 1) % 26));
  }
  return name + std::to_string(row + 1);
}

Dependencies DependenciesOf(std::string_view formula, Use use) {
  return UseFinder(formula, use).Find();
}

std::optional<std::string> AsLiteral(std::string_view formula) {
  std::vector<FormulaToken> tokens = FormulaLexer(formula).tokens;
  if (tokens.size() != 1 || tokens[0].type != FormulaToken::Type::kLiteral) return std::nullopt;
  return std::move(tokens[0].text);
}

}  // namespace xiyi::formats::office
