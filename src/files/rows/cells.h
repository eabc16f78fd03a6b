#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// An input's sheets and cells as they are stored, for whoever copies them to a workbook.
namespace xiyi::rows {

struct Cell {
  // A formula is its saved value, and an error such as #N/A is text.
  enum class Kind : uint8_t { kEmpty, kText, kNumber, kDate, kBoolean };

  Kind kind = Kind::kEmpty;
  // As Row::fields spells it, but always valid UTF-8. It may be longer than a workbook allows.
  std::string text{};
  // A date or time is in days of Excel's 1900 system, and a boolean is 0 or 1.
  double number = 0;
  // A number's or date's format: a code such as "yyyy-mm-dd", or else the number of one of Excel's
  // own, where 0 is General.
  std::string format{};
  uint8_t built_in_format = 0;
  // How many columns it is merged across. A cell that is merged down is repeated in each row.
  uint16_t span = 1;
};

Cell TextCell(std::string_view text);

// A cell of delimited text. It is a number or a date only if a spreadsheet would then show, and
// save as CSV, exactly these characters.
Cell CellOfText(std::string_view text);

// A worksheet. Any other input counts as one sheet without a name.
struct Sheet {
  // Columns count from 0, and `last` is included.
  struct ColumnStyle {
    size_t first = 0;
    size_t last = 0;
    double width = 0;  // As stored: in characters, with the cell's padding. 0 is the default.
    bool hidden = false;
  };

  std::string name{};
  bool hidden = false;
  // Why its rows are not analysed, as in "it has no column named "内容"". Empty if they are.
  std::string left_out{};
  // The names in its header as Row::fields has them, and the position of each in Row::cells. A
  // later row may have cells past the last position.
  std::vector<std::string> columns{};
  std::vector<size_t> positions{};
  std::vector<std::string> text_columns{};  // Among `columns`. Empty for JSON.
  std::vector<ColumnStyle> styles{};
};

}  // namespace xiyi::rows
