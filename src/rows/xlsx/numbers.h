#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// A workbook stores dates, times and percentages as plain numbers; only their format tells.
namespace xiyi::rows::xlsx {

struct NumberFormat {
  enum class Kind { kPlain, kPercent, kDateOrTime, kDuration };

  static NumberFormat BuiltIn(unsigned id);
  static NumberFormat FromCode(std::string_view code);

  Kind kind = Kind::kPlain;
  size_t least_digits = 0;  // The format 000000 keeps the leading zeros of a postcode.
};

// The stored number as a person would type it: never rounded for display, dates in ISO order.
std::string SpellNumber(std::string_view stored, NumberFormat format, bool dates_from_1904);

}  // namespace xiyi::rows::xlsx
