#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "files/rows/cells.h"
#include "files/workbook/limits.h"
#include "files/workbook/scratch.h"

// NOLINTBEGIN(readability-identifier-naming): libxlsxwriter's own.
struct lxw_format;
struct lxw_workbook;
struct lxw_worksheet;
// NOLINTEND(readability-identifier-naming)

// Writes an xlsx file. Text is only ever text: never a formula, a link or a number.
namespace xiyi::workbook {

enum class Look : uint8_t {
  kPlain,
  kTitle,
  kHeading,
  kNote,  // It runs on over the cells to its right.
  kHeader,
  kNumbersHeader,
  kAddedHeader,  // Over what was not in the input.
  kDoubtful,
  kFailed,
};

// From 0.
struct Place {
  size_t row = 0;
  size_t column = 0;
};

// Cells of one column.
struct Run {
  Place first;
  size_t count = 0;
};

class Workbook;

// Places must be within Excel's limits.
class Worksheet {
 public:
  Worksheet(Workbook& book, lxw_worksheet* sheet, std::string name)
      : book_(book), sheet_(sheet), name_(std::move(name)) {}

  const std::string& name() const { return name_; }

  // Text past the limit of a cell goes on in the sheet that Workbook's options name.
  void Write(Place place, const rows::Cell& cell, Look look = Look::kPlain);
  void Write(Place place, std::string_view text, Look look = Look::kPlain);
  // Writes it across as many columns as its span says. Each such cell takes memory.
  void WriteMerged(Place place, const rows::Cell& cell);

  // Freezes the rows down to `row`, and gives it filters over the rows down to `last_row`.
  void SetHeader(size_t row, size_t last_row, size_t columns);
  // Columns are otherwise as wide as their cells, within reason. `width` is as a file stores it.
  void SetWidth(size_t column, double width) { ColumnAt(column).fixed_width = width; }
  void HideColumn(size_t column) { ColumnAt(column).hidden = true; }
  void Hide();
  void HideGrid();

  // Whether AddDropDown() takes so many and such choices as they are.
  static bool CanList(std::span<const std::string> choices);
  // With `warns`, Excel asks before it takes anything else.
  void AddDropDown(Run cells, std::span<const std::string> choices, bool warns);
  void AddDropDown(Run cells, const Worksheet& source, Run choices, bool warns);

  // Horizontal bars for cells of this sheet, about `rows` high.
  void AddBarChart(Place corner, size_t rows, Place title, Run names, Run values);

 private:
  friend class Workbook;

  struct Column {
    size_t widest = 0;
    double fixed_width = 0;
    bool hidden = false;
  };

  Column& ColumnAt(size_t column);
  void WriteText(Place place, std::string_view text, Look look, bool fits);
  // Makes room for it. Returns false if the row cannot be high enough.
  bool Measure(Place place, std::string_view text, Look look);
  void RaiseRow(size_t row, double height);
  void Finish();

  Workbook& book_;
  lxw_worksheet* sheet_;
  std::string name_;
  std::vector<Column> columns_;
  size_t raised_row_ = 0;  // The last that was made higher.
  double raised_height_ = 0;
  bool hidden_ = false;
};

class Workbook {
 public:
  // Where the rest of a text goes that is too long for its cell.
  struct Overflow {
    std::string sheet;
    std::vector<std::string> header;  // Over a sheet's name, a cell's, and a piece of its text.
  };

  Workbook(fs::path path, Overflow overflow);
  ~Workbook();

  Workbook(const Workbook&) = delete;
  Workbook& operator=(const Workbook&) = delete;

  // Its rows must be written from the top down, and then take no memory.
  Worksheet& AddSheet(std::string_view name) { return Add(name, true); }
  // It is held in memory, so it may be written in any order, and its charts have their data.
  Worksheet& AddSmallSheet(std::string_view name) { return Add(name, false); }

  // A custom property. One that Excel could not hold is left out.
  void SetProperty(const char* name, const std::string& value);

  // Writes the file, which is not touched before. Returns what had to be changed to fit.
  std::vector<std::string> Close();

 private:
  friend class Worksheet;

  struct Style {
    Look look = Look::kPlain;
    bool is_text = false;
    uint8_t built_in_format = 0;
    std::string format{};
    bool clipped = false;  // Its row is too low for it, and must show its start.

    auto operator<=>(const Style&) const = default;
  };

  Worksheet& Add(std::string_view name, bool constant_memory);
  lxw_format* FormatOf(const Style& style);
  // Returns what stays in the cell, which ends with where the rest is.
  std::string MoveOverflow(const Worksheet& sheet, Place place, std::string_view text);
  // `error` is the library's.
  void Check(int error) const;

  fs::path path_;
  Overflow overflow_;
  Scratch scratch_;
  lxw_workbook* book_;
  SheetNames names_;
  std::deque<Worksheet> sheets_;
  std::map<Style, lxw_format*> formats_;
  Worksheet* overflow_sheet_ = nullptr;
  size_t overflow_rows_ = 0;
  size_t overflowing_cells_ = 0;
  std::vector<std::string> warnings_;
};

}  // namespace xiyi::workbook
