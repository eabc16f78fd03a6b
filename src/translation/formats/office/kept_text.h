#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "files/rows/xlsx/workbook.h"
#include "translation/formats/office/formula.h"
#include "translation/formats/office/part.h"

// The text of a workbook that must stay as it is, since something else in it depends on that text:
// a formula, a validation, a conditional format, a filter or a pivot table.
namespace xiyi::formats::office {

// Excel compares texts without regard to case. Those that it finds equal have the same key.
size_t KeyOfText(std::string_view text);

struct Table {
  std::string part;
  size_t sheet = 0;
  Area area{};
  bool has_header = true;   // Its cells must have the columns' names.
  bool has_totals = false;  // Its cells must have the columns' labels.
  std::vector<std::string> columns{};
};

struct KeptText {
  struct Sheet {
    std::vector<Area> areas;
    bool has_own_text = false;  // Other than that of shared strings.
  };

  bool HasLiteral(std::string_view text) const { return literals.contains(KeyOfText(text)); }

  std::vector<Sheet> sheets;  // As in the workbook.
  // These stay in any cell, and no other text may become one of them.
  std::unordered_set<size_t> literals;
  std::vector<Table> tables;
};

KeptText FindKeptText(Package& package, const rows::xlsx::Workbook& workbook);

// Follows a sheet's elements. Rows and cells that do not say where they are follow the last.
struct CellCursor {
  void Start(std::string_view name, const Attributes& attributes);

  int32_t row = -1;
  int32_t column = -1;
  std::string type;
  bool has_formula = false;
};

// Tells whether cells lie in any of many areas, when they are asked about row by row.
class AreaSweep {
 public:
  // Sorts and borrows `areas`.
  explicit AreaSweep(std::vector<Area>& areas);

  bool Holds(int32_t row, int32_t column);

 private:
  std::span<const Area> waiting_;
  // A segment tree over the columns, of the lowest row that the areas so far reach.
  std::vector<int32_t> bottoms_;
};

}  // namespace xiyi::formats::office
