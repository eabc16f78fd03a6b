#pragma once

#include <optional>
#include <string>

#include "analysis/quantities/cursor.h"

namespace xiyi::analysis::quantities {

// An exact decimal, in units of 10^-15.
using Decimal = __int128;
inline constexpr Decimal kOne = 1'000'000'000'000'000;

// As a JSON number.
std::string DecimalText(Decimal value);

struct Numeral {
  Decimal value = 0;
  Decimal upper = 0;  // Above `value` for two neighbouring digits, as in 三四百.
  // The multipliers at its end, which the start of a range may share: 千万 and 万 in 五千万.
  int64_t multipliers = 1;
  int64_t last_multiplier = 1;
  bool exact = true;     // Not so for 十几, 三十多, a third, or too many digits.
  bool spelled = false;  // Digit by digit, as in 幺三八.
  bool ratio = false;    // A fraction or a percentage.
};

// An unsigned number in Arabic or Chinese numerals, a mix of them, or English words.
std::optional<Numeral> ReadNumeral(Cursor& cursor);

// The value of a Chinese digit, or -1.
int ChineseDigit(char16_t c);
bool IsChineseNumeral(char16_t c);

// A whole number as dates and times have them.
struct Field {
  int value = 0;
  int digits = 0;  // How many Arabic digits it has.
};

// One to `most` Arabic digits with no more after them, and no blank before them.
std::optional<Field> ReadDigits(Cursor& cursor, int most);
// One or two Arabic digits, or a Chinese number below 100.
std::optional<Field> ReadField(Cursor& cursor);

// Reads a measure word or a unit, other than a currency.
bool ReadMeasure(Cursor& cursor);
inline bool SeesMeasure(Cursor cursor) { return ReadMeasure(cursor); }

}  // namespace xiyi::analysis::quantities
