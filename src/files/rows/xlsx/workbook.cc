#include "files/rows/xlsx/workbook.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <map>
#include <utility>

#include "files/rows/names.h"
#include "files/rows/xlsx/links.h"

namespace xiyi::rows::xlsx {
namespace {

using Kind = NumberFormat::Kind;

constexpr int64_t kSecondsInDay = 86400;
constexpr double kDaysToYear10000 = 2958466;
constexpr size_t kMostPaddedDigits = 64;
constexpr size_t kMaxSheets = 10'000;

bool IsDigits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::string Padded(std::string digits, size_t size) {
  return digits.insert(0, size - std::min(size, digits.size()), '0');
}

std::string TwoDigits(int64_t number) { return Padded(std::to_string(number), 2); }

// To the 15 digits that Excel keeps, which drops binary noise. Long ids get no exponent.
std::string Decimal(double value) {
  std::array<char, 64> buffer;
  const auto print = [&](auto... format) {
    return std::string(buffer.begin(), std::to_chars(buffer.begin(), buffer.end(), format...).ptr);
  };
  std::string rounded = print(value, std::chars_format::general, 15);
  const size_t exponent_at = rounded.find('e');
  if (exponent_at == std::string::npos || std::abs(value) < 1e-15 || std::abs(value) >= 1e40) {
    return rounded;
  }
  if (std::abs(value) < 1) return print(*ParseNumber<double>(rounded), std::chars_format::fixed);
  // Some writers keep a 16th digit, which an id needs.
  std::string digits = print(value, std::chars_format::scientific);
  const size_t exponent = *ParseNumber<size_t>(digits.substr(digits.find('+') + 1));
  digits.erase(digits.find('e'));
  std::erase(digits, '.');
  digits.resize(exponent + (value < 0 ? 2 : 1), '0');
  return digits;
}

std::string Clock(int64_t seconds) {
  return TwoDigits(seconds / 3600) + ':' + TwoDigits(seconds / 60 % 60) + ':' +
         TwoDigits(seconds % 60);
}

std::string DateOrTime(int64_t seconds, bool from_1904) {
  using std::chrono::sys_days;
  using std::chrono::year;
  const int64_t days = seconds / kSecondsInDay;
  if (days == 0) return Clock(seconds);
  // Day 60 of the 1900 system is 29 February 1900, which never was.
  const sys_days day_zero =
      from_1904 ? year(1904) / 1 / 1 : year(1899) / 12 / (days < 60 ? 31 : 30);
  const std::chrono::year_month_day date(day_zero + std::chrono::days(days));
  std::string spelled = std::to_string(static_cast<int>(date.year())) + '-' +
                        TwoDigits(static_cast<unsigned>(date.month())) + '-' +
                        TwoDigits(static_cast<unsigned>(date.day()));
  if (seconds % kSecondsInDay != 0) spelled += ' ' + Clock(seconds % kSecondsInDay);
  return spelled;
}

std::vector<NumberFormat> ReadFormats(Archive& archive, const std::string& part) {
  std::map<unsigned, NumberFormat> custom;
  std::vector<NumberFormat> formats;
  std::string section;  // Elements of the same names also serve named and conditional styles.
  VisitElements(archive, part, [&](std::string_view name, const Attributes& attributes) {
    if (name == "numFmts" || name == "cellXfs" || name == "cellStyleXfs" || name == "dxfs") {
      section = name;
    }
    const unsigned id = ParseNumber<unsigned>(attributes["numFmtId"]).value_or(0);
    if (name == "numFmt" && section == "numFmts") {
      custom[id] = NumberFormat::FromCode(attributes["formatCode"]);
    } else if (name == "xf" && section == "cellXfs") {
      formats.push_back(custom.contains(id) ? custom[id] : NumberFormat::BuiltIn(id));
    }
  });
  return formats;
}

NumberFormat KindOfBuiltIn(unsigned id) {
  const auto within = [id](unsigned first, unsigned last) { return first <= id && id <= last; };
  if (id == 46) return {Kind::kDuration};
  if (within(9, 10)) return {Kind::kPercent};
  // 27 to 36 and 50 to 58 are those of Chinese, Japanese and Korean Excel.
  if (within(14, 22) || within(27, 36) || within(45, 47) || within(50, 58)) {
    return {Kind::kDateOrTime};
  }
  return {};
}

NumberFormat KindOfCode(std::string_view code) {
  if (code.size() <= kMostPaddedDigits && code.find_first_not_of('0') == std::string_view::npos) {
    return {Kind::kPlain, code.size()};
  }
  NumberFormat format;
  for (size_t at = 0; at < code.size() && code[at] != ';'; ++at) {
    const char symbol = code[at];
    if (symbol == '"' || symbol == '[') {  // Literal text; a colour, locale or elapsed time.
      const size_t end = std::min(code.find(symbol == '"' ? '"' : ']', at + 1), code.size());
      const std::string_view inside = code.substr(at + 1, end - at - 1);
      if (symbol == '[' && !inside.empty() &&
          inside.find_first_not_of("hHmMsS") == std::string_view::npos) {
        return {Kind::kDuration};
      }
      at = end;
    } else if (symbol == '\\' || symbol == '_' || symbol == '*') {
      ++at;
    } else if (symbol == '%') {
      format.kind = Kind::kPercent;
    } else if (std::string_view("yYmMdDhHsS").find(symbol) != std::string_view::npos) {
      format.kind = Kind::kDateOrTime;
    }
  }
  return format;
}

}  // namespace

NumberFormat NumberFormat::BuiltIn(unsigned id) {
  constexpr unsigned kFirstCustom = 164;
  NumberFormat format = KindOfBuiltIn(id);
  format.built_in = id < kFirstCustom ? id : 0;
  return format;
}

NumberFormat NumberFormat::FromCode(std::string_view code) {
  constexpr size_t kLongestCode = 255;
  NumberFormat format = KindOfCode(code);
  if (code.size() > kLongestCode) {
    format.built_in = format.kind == Kind::kDateOrTime ? 22 : 0;  // A date with its time.
  } else if (!IsSameName(code, "General")) {
    format.code = std::make_shared<const std::string>(code);
  }
  return format;
}

Cell StoredNumber(std::string_view stored, const NumberFormat& format, bool dates_from_1904) {
  constexpr size_t kDigitsKept = 15;
  constexpr double kDaysFrom1900To1904 = 1462;
  const std::optional<double> value = ParseNumber<double>(stored);
  // Some programs write a long id in full, which a spreadsheet would round.
  if (!value || !std::isfinite(*value) || (IsDigits(stored) && stored.size() > kDigitsKept))
    return {};
  Cell cell{.kind = Cell::Kind::kNumber,
            .number = *value,
            .format = format.code ? *format.code : "",
            .built_in_format = format.built_in};
  if (format.kind == Kind::kPlain || format.kind == Kind::kPercent || *value < 0 ||
      *value >= kDaysToYear10000) {
    return cell;
  }
  cell.kind = Cell::Kind::kDate;
  if (dates_from_1904 && format.kind == Kind::kDateOrTime && *value >= 1) {
    cell.number += kDaysFrom1900To1904;
  }
  return cell;
}

std::string SpellNumber(std::string_view stored, const NumberFormat& format, bool dates_from_1904) {
  const std::optional<double> value = ParseNumber<double>(stored);
  if (!value || !std::isfinite(*value)) return std::string(stored);
  if (format.kind == Kind::kPercent) return Decimal(*value * 100) + '%';
  if (format.kind != Kind::kPlain && *value >= 0 && *value < kDaysToYear10000) {
    const int64_t seconds = std::llround(*value * kSecondsInDay);
    return format.kind == Kind::kDuration ? Clock(seconds) : DateOrTime(seconds, dates_from_1904);
  }
  std::string spelled = IsDigits(stored) ? std::string(stored) : Decimal(*value);
  return IsDigits(spelled) ? Padded(spelled, format.least_digits) : spelled;
}

Workbook ReadWorkbook(Archive& archive) {
  const std::string part = FindMainPart(archive);
  if (part.empty()) archive.FailDamaged("it holds no workbook");
  const Links links = ReadLinks(archive, part);

  Workbook workbook;
  VisitElements(archive, part, [&](std::string_view name, const Attributes& attributes) {
    if (name == "workbookPr" && IsTrue(attributes["date1904"])) workbook.dates_from_1904 = true;
    if (name == "calcPr" && IsTrue(attributes["fullCalcOnLoad"])) workbook.uncalculated = true;
    const auto link = links.find(attributes["id"]);
    if (name != "sheet" || link == links.end() || link->second.type != "worksheet") return;
    if (workbook.sheets.size() == kMaxSheets) archive.FailDamaged("it has more than 10,000 sheets");
    const std::string_view state = attributes["state"];
    workbook.sheets.push_back({std::string(attributes["name"]), link->second.part,
                               state.empty() || state == "visible",
                               archive.SizeOf(link->second.part)});
  });
  if (workbook.sheets.empty()) archive.FailDamaged("it has no sheets");

  workbook.shared_strings_part = FindPart(archive, links, "sharedStrings");
  if (const std::string styles = FindPart(archive, links, "styles"); !styles.empty()) {
    workbook.formats = ReadFormats(archive, styles);
  }
  return workbook;
}

}  // namespace xiyi::rows::xlsx
