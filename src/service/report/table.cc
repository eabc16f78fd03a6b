#include "service/report/table.h"

#include <algorithm>

namespace xiyi::report {

void Table::SkipTo(size_t row) {
  if (parts_.size() == 1 && row < workbook::kMaxRows) next_row_ = std::max(next_row_, row);
}

void Table::WriteHeader(Cells cells, std::vector<Visibility> visibility) {
  header_ = std::move(cells);
  const size_t row = Write(header_);
  parts_.back().header_row = parts_.back().last_row = row;
  columns_ = header_.size();
  visibility_ = std::move(visibility);
  // At once, so that their cells make no row higher.
  for (size_t column = 0; column < visibility_.size(); ++column) {
    if (visibility_[column] == Visibility::kHidden) parts_.back().sheet->HideColumn(column);
  }
}

void Table::WriteData(const Cells& cells) {
  const size_t row = Write(cells);
  parts_.back().last_row = row;
  columns_ = std::min(std::max(columns_, cells.size()), workbook::kMaxColumns);
  for (size_t column = 0; column < std::min(cells.size(), visibility_.size()); ++column) {
    const bool used = !cells[column].cell.text.empty() && !cells[column].redundant;
    if (used && visibility_[column] == Visibility::kShownIfUsed) {
      visibility_[column] = Visibility::kShown;
    }
  }
}

size_t Table::Write(const Cells& cells) {
  if (next_row_ == workbook::kMaxRows) {
    parts_.push_back({&book_.AddSheet(parts_.front().sheet->name())});
    next_row_ = 0;
    if (!header_.empty()) Write(header_);
  }
  const size_t row = next_row_++;
  workbook::Worksheet& sheet = *parts_.back().sheet;
  // A row with more cells than a sheet has columns gets all the rest in its last.
  const size_t own =
      cells.size() > workbook::kMaxColumns ? workbook::kMaxColumns - 1 : cells.size();
  // Merged cells take memory and hinder sorting, so they are kept only where titles are.
  constexpr size_t kMergedRows = 100;
  const bool merges = header_.empty() && row < kMergedRows;
  for (size_t column = 0, merged_until = 0; column < own; ++column) {
    const auto& [cell, look, redundant] = cells[column];
    if (merges && cell.span > 1 && column >= merged_until &&
        column + cell.span <= workbook::kMaxColumns) {
      sheet.WriteMerged({row, column}, cell);
      merged_until = column + cell.span;
    } else {
      sheet.Write({row, column}, cell, look);
    }
  }
  std::string rest;
  for (size_t column = own; column < cells.size(); ++column) {
    rest.append(column > own ? "\t" : "").append(cells[column].cell.text);
  }
  if (!rest.empty()) sheet.Write({row, own}, rest);
  return row;
}

void Table::Finish() {
  if (header_.empty()) return;
  for (const Part& part : parts_) {
    part.sheet->SetHeader(part.header_row, part.last_row, columns_);
    for (size_t column = 0; column < visibility_.size(); ++column) {
      if (visibility_[column] != Visibility::kShown) part.sheet->HideColumn(column);
    }
  }
}

}  // namespace xiyi::report
