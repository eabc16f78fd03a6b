#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "files/workbook/workbook.h"

namespace xiyi::report {

struct ShownCell {
  rows::Cell cell{};
  workbook::Look look = workbook::Look::kPlain;
  // It says nothing that the cells beside it do not, so it is no reason to show its column.
  bool redundant = false;
};
using Cells = std::vector<ShownCell>;

enum class Visibility { kShown, kHidden, kShownIfUsed };

// A header with filters and the rows under it, which go on in another sheet when one is full.
class Table {
 public:
  struct Part {
    workbook::Worksheet* sheet = nullptr;
    size_t header_row = 0;
    size_t last_row = 0;  // Of data, or else that of the header.
  };

  Table(workbook::Workbook& book, workbook::Worksheet& sheet) : book_(book), parts_{{&sheet}} {}

  // Leaves the rows before that one empty.
  void SkipTo(size_t row);
  // For a title, a footer, or a sheet without a header.
  void WriteOther(const Cells& cells) { Write(cells); }
  // `visibility` is by column, and may be short.
  void WriteHeader(Cells cells, std::vector<Visibility> visibility);
  // It lies in the last of parts(), as its `last_row`.
  void WriteData(const Cells& cells);

  std::span<const Part> parts() const { return parts_; }
  void Finish();

 private:
  size_t Write(const Cells& cells);

  workbook::Workbook& book_;
  std::vector<Part> parts_;
  Cells header_;
  std::vector<Visibility> visibility_;
  size_t next_row_ = 0;
  size_t columns_ = 0;
};

}  // namespace xiyi::report
