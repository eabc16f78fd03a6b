#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "files/rows/reader.h"
#include "files/rows/records.h"
#include "files/rows/xlsx/archive.h"

namespace xiyi::rows::xlsx {

// A workbook stores dates, times and percentages as plain numbers; only their format tells.

struct NumberFormat {
  enum class Kind { kPlain, kPercent, kDateOrTime, kDuration };

  static NumberFormat BuiltIn(unsigned id);
  static NumberFormat FromCode(std::string_view code);

  Kind kind = Kind::kPlain;
  size_t least_digits = 0;  // The format 000000 keeps the leading zeros of a postcode.
};

// The stored number as a person would type it: never rounded for display, dates in ISO order.
std::string SpellNumber(std::string_view stored, NumberFormat format, bool dates_from_1904);

// A workbook's metadata: its sheets, number formats and settings.
struct Workbook {
  struct Sheet {
    std::string name;
    std::string part;
    bool visible = true;
  };

  std::vector<Sheet> sheets;  // Not empty; charts are left out.
  std::string shared_strings_part;
  std::vector<NumberFormat> formats;  // By a cell's style.
  bool dates_from_1904 = false;
  bool uncalculated = false;  // Written by a program that saves 0 as the value of a formula.
};

// The workbook or the document that a package is. Empty if it has none.
std::string FindMainPart(Archive& archive);

Workbook ReadWorkbook(Archive& archive);

// The rows of the sheet that `options` names, or else of the first visible one.
std::unique_ptr<RecordSource> ReadSheetRecords(const InputOptions& options);

}  // namespace xiyi::rows::xlsx
