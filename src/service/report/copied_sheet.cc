#include "service/report/copied_sheet.h"

#include <algorithm>
#include <map>

#include "base/format.h"

namespace xiyi::report {
namespace {

rows::Cell CellAt(const rows::Row& row, size_t position) {
  return position < row.cells.size() ? row.cells[position] : rows::Cell();
}

}  // namespace

CopiedSheet::CopiedSheet(workbook::Workbook& book, std::string_view name, const rows::Sheet& input,
                         const AddedColumns& added, const Wording& words)
    : added_(added), words_(words), table_(book, book.AddSheet(name)) {
  if (input.hidden) table_.parts().front().sheet->Hide();
  if (input.left_out.empty()) return;
  // A style often reaches to the last column, far past any cell.
  constexpr size_t kStyledColumns = 256;
  for (size_t position = 0; position < kStyledColumns; ++position) kept_.push_back(position);
  CopyWidths(input, kStyledColumns);
  kept_.clear();
}

void CopiedSheet::Write(const rows::Row& row, const RowResult* result) {
  // Only in a workbook is a line a row.
  if (!row.sheet->name.empty() && row.line > 0) table_.SkipTo(row.line - 1);
  if (row.role == rows::Row::Role::kHeader) return WriteHeader(row);
  Cells cells;
  for (const size_t position : result != nullptr ? std::span(kept_) : std::span<size_t>()) {
    cells.push_back({CellAt(row, position)});
  }
  if (result != nullptr) {
    added_.AppendCells(*result, earlier_checked_ ? CellAt(row, *earlier_checked_) : rows::Cell(),
                       cells);
  }
  // In a row of data, these have no header.
  for (size_t at = result != nullptr ? header_width_ : 0; at < row.cells.size(); ++at) {
    cells.push_back({row.cells[at]});
  }
  result != nullptr ? table_.WriteData(cells) : table_.WriteOther(cells);
}

void CopiedSheet::WriteHeader(const rows::Row& row) {
  const rows::Sheet& input = *row.sheet;
  NameSet names(input.columns);
  NameSet replaced;
  for (const AddedColumn& column : added_.columns()) {
    const auto is_there = [&](const std::string& marker) { return names.Has(marker); };
    if (IsEarlierOutput(names) && std::ranges::any_of(column.markers, is_there)) {
      replaced.Add(column.name);
    }
  }
  std::map<size_t, std::string> name_at;
  for (size_t index = 0; index < input.columns.size(); ++index) {
    name_at[input.positions[index]] = input.columns[index];
  }
  header_width_ = name_at.empty() ? 0 : name_at.rbegin()->first + 1;

  Cells cells;
  for (size_t position = 0; position < header_width_; ++position) {
    const std::string& name = name_at[position];
    if (replaced.Has(name)) {
      if (name == CheckedColumn(words_.chinese)) earlier_checked_ = position;
      continue;
    }
    kept_.push_back(position);
    rows::Cell cell = CellAt(row, position);
    // By the cell too, since a reader calls the second column of one name something else.
    if (added_.Reserves(name) || added_.Reserves(cell.text)) {
      cell = rows::TextCell(names.AddUnique(Formatted("{} {}", name, words_.of_input)));
    }
    cells.push_back({std::move(cell), workbook::Look::kHeader});
  }
  first_added_ = cells.size();
  CopyWidths(input, header_width_);
  std::vector<Visibility> visibility(cells.size());
  for (const AddedColumn& column : added_.columns()) {
    cells.push_back({rows::TextCell(column.name), workbook::Look::kAddedHeader});
    visibility.push_back(column.visibility);
  }
  table_.WriteHeader(std::move(cells), std::move(visibility));
}

void CopiedSheet::CopyWidths(const rows::Sheet& input, size_t columns) {
  workbook::Worksheet& sheet = *table_.parts().front().sheet;
  // Its cells wrap, so a text's column that was left narrow would make very high rows.
  constexpr double kNarrowestText = 30;
  std::vector<bool> has_text(columns);
  for (size_t index = 0; index < input.columns.size() && input.left_out.empty(); ++index) {
    has_text[input.positions[index]] =
        std::ranges::count(input.text_columns, input.columns[index]) > 0;
  }
  for (const rows::Sheet::ColumnStyle& style : input.styles) {
    for (auto at = std::ranges::lower_bound(kept_, style.first);
         at != kept_.end() && *at <= style.last; ++at) {
      const size_t column = at - kept_.begin();
      if (style.hidden) sheet.HideColumn(column);
      if (!has_text[*at] || style.width >= kNarrowestText) sheet.SetWidth(column, style.width);
    }
  }
}

}  // namespace xiyi::report
