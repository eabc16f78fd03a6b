#pragma once

#include <string>
#include <vector>

#include "rows/xlsx/archive.h"
#include "rows/xlsx/numbers.h"

namespace xiyi::rows::xlsx {

// What a workbook says of itself, apart from its cells and strings.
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

Workbook ReadWorkbook(Archive& archive);

}  // namespace xiyi::rows::xlsx
