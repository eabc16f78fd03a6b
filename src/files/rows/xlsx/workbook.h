#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "files/rows/cells.h"
#include "files/rows/xlsx/archive.h"

namespace xiyi::rows::xlsx {

// A workbook stores dates, times and percentages as plain numbers; only their format tells.

struct NumberFormat {
  enum class Kind { kPlain, kPercent, kDateOrTime, kDuration };

  static NumberFormat BuiltIn(unsigned id);
  static NumberFormat FromCode(std::string_view code);

  Kind kind = Kind::kPlain;
  size_t least_digits = 0;  // The format 000000 keeps the leading zeros of a postcode.
  uint8_t built_in = 0;
  // Shared by the styles that use it. Null for a built-in format, or one too long for Excel.
  std::shared_ptr<const std::string> code{};
};

// The stored number as a person would type it: never rounded for display, dates in ISO order.
std::string SpellNumber(std::string_view stored, const NumberFormat& format, bool dates_from_1904);

// The same number's cell, without its text. It is empty if only text can keep the number as it is.
Cell StoredNumber(std::string_view stored, const NumberFormat& format, bool dates_from_1904);

// A workbook's metadata: its sheets, number formats and settings.
struct Workbook {
  struct Sheet {
    std::string name;
    std::string part;
    bool visible = true;
    uint64_t bytes = 0;
  };

  std::vector<Sheet> sheets;  // Not empty; charts are left out.
  std::string shared_strings_part;
  std::vector<NumberFormat> formats;  // By a cell's style.
  bool dates_from_1904 = false;
  bool uncalculated = false;  // Written by a program that saves 0 as the value of a formula.
};

Workbook ReadWorkbook(Archive& archive);

}  // namespace xiyi::rows::xlsx
