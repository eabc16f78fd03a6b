#include "files/rows/cells.h"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <optional>
#include <utility>

#include "base/text/unicode.h"

namespace xiyi::rows {
namespace {

// Takes a number or a date apart from the left.
class Spelling {
 public:
  explicit Spelling(std::string_view text) : rest_(text) {}

  bool ended() const { return rest_.empty(); }

  bool Skip(char sign) {
    if (!rest_.starts_with(sign)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view Digits() {
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
    rest_.remove_prefix(digits.size());
    return digits;
  }

 private:
  std::string_view rest_;
};

template <typename Number>
Number ValueOf(std::string_view digits) {
  Number number{};
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

std::optional<Cell> NumberCell(std::string_view text) {
  constexpr size_t kDigitsKept = 15;
  constexpr size_t kDigitsOfGeneral = 9;  // More would get an exponent in a narrow column.
  Spelling spelling(text);
  const bool negative = spelling.Skip('-');
  const std::string_view whole = spelling.Digits();
  const bool point = spelling.Skip('.');
  const std::string_view fraction = spelling.Digits();
  if (!spelling.ended() || whole.empty() || (whole.size() > 1 && whole[0] == '0') ||
      (point && fraction.empty()) || whole.size() + fraction.size() > kDigitsKept) {
    return std::nullopt;
  }
  Cell cell{.kind = Cell::Kind::kNumber, .number = ValueOf<double>(text)};
  if (negative && cell.number == 0) return std::nullopt;
  if (point) cell.format = "0." + std::string(fraction.size(), '0');
  if (!point && whole.size() > kDigitsOfGeneral) cell.format = "0";
  return cell;
}

// Reads "14:30" or "9:05:07" into the cell of its day.
bool AddTimeOfDay(Spelling& spelling, Cell& cell) {
  const std::string_view hour = spelling.Digits();
  if (hour.empty() || hour.size() > 2 || ValueOf<int>(hour) > 23) return false;
  cell.format.append(1, ' ').append(hour.size(), 'h');
  int seconds = ValueOf<int>(hour) * 3600;
  for (const auto& [unit, code] : {std::pair(60, ":mm"), std::pair(1, ":ss")}) {
    if (unit == 1 && spelling.ended()) break;
    if (!spelling.Skip(':')) return false;
    const std::string_view digits = spelling.Digits();
    if (digits.size() != 2 || ValueOf<int>(digits) > 59) return false;
    seconds += unit * ValueOf<int>(digits);
    cell.format += code;
  }
  cell.number += seconds / 86400.0;
  return true;
}

// Only with the year first, since 01/02/2024 means different days in different countries.
std::optional<Cell> DateCell(std::string_view text) {
  using std::chrono::sys_days;
  using std::chrono::year;
  Spelling spelling(text);
  const std::string_view years = spelling.Digits();
  const char mark = text.size() > 4 && text[4] == '/' ? '/' : '-';
  if (years.size() != 4 || !spelling.Skip(mark)) return std::nullopt;
  const std::string_view month = spelling.Digits();
  if (month.size() > 2 || !spelling.Skip(mark)) return std::nullopt;
  const std::string_view day = spelling.Digits();
  if (day.size() > 2) return std::nullopt;
  const auto date = year(ValueOf<int>(years)) / ValueOf<int>(month) / ValueOf<int>(day);
  // Spreadsheets disagree about the days before this one.
  if (!date.ok() || date < year(1900) / 3 / 1) return std::nullopt;

  const auto days = (sys_days(date) - sys_days(year(1899) / 12 / 30)).count();
  Cell cell{.kind = Cell::Kind::kDate, .number = static_cast<double>(days), .format = "yyyy"};
  // A bare slash would stand for the separator of the reader's own country.
  const char* separator = mark == '/' ? "\\/" : "-";
  cell.format.append(separator).append(month.size(), 'm').append(separator).append(day.size(), 'd');
  if (spelling.Skip(' ') && !AddTimeOfDay(spelling, cell)) return std::nullopt;
  return spelling.ended() ? std::optional(std::move(cell)) : std::nullopt;
}

}  // namespace

Cell TextCell(std::string_view text) {
  if (text.empty()) return {};
  return {.kind = Cell::Kind::kText, .text = text::ToValidUtf8(text)};
}

Cell CellOfText(std::string_view text) {
  std::optional<Cell> cell = NumberCell(text);
  if (!cell) cell = DateCell(text);
  if (!cell) return TextCell(text);
  cell->text = text;
  return std::move(*cell);
}

}  // namespace xiyi::rows
