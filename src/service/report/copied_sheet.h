#pragma once

#include <optional>
#include <vector>

#include "service/report/added_columns.h"
#include "service/report/table.h"

namespace xiyi::report {

// A sheet of the input, with the added columns after its own. Those that an earlier run added for
// the same tasks are replaced.
class CopiedSheet {
 public:
  // Borrows `added` and `words`.
  CopiedSheet(workbook::Workbook& book, std::string_view name, const rows::Sheet& input,
              const AddedColumns& added, const Wording& words);

  // Each of its rows in order. Only one of data has a result.
  void Write(const rows::Row& row, const RowResult* result);

  const Table& table() const { return table_; }
  // Where the added columns begin, if it has them.
  std::optional<size_t> first_added() const { return first_added_; }
  void Finish() { table_.Finish(); }

 private:
  void WriteHeader(const rows::Row& row);
  void CopyWidths(const rows::Sheet& input, size_t columns);

  const AddedColumns& added_;
  const Wording& words_;
  Table table_;
  std::vector<size_t> kept_;  // The input's positions that come before the added columns.
  size_t header_width_ = 0;
  std::optional<size_t> first_added_;
  std::optional<size_t> earlier_checked_;
};

}  // namespace xiyi::report
