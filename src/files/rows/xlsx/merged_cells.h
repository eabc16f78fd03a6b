#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "files/rows/records.h"
#include "files/rows/spill_buffer.h"
#include "files/rows/xlsx/archive.h"

namespace xiyi::rows::xlsx {

// The position from 0 of the column in a reference such as "AB12", up to kMaxColumns.
std::optional<size_t> ColumnOf(std::string_view reference);

// A sheet's merged cells, in constant memory. The sheet lists them after its rows and in any order,
// so it is read for them first, and they are sorted in batches that are merged as rows pass.
class MergedCells {
 public:
  MergedCells(Archive& archive, const std::string& part, size_t max_row_bytes);

  // Sets `row.merged`, and repeats the values that are merged down into a row which has any of its
  // own. Rows must come in order.
  void Apply(Record& row);

 private:
  class Loader;

  struct Batch {
    MergedRange next;
    uint64_t offset;  // Of `next` in `ranges_`.
    uint64_t end;
  };

  struct Open {
    MergedRange range;
    std::string value;
  };

  static bool StartsLater(const Batch& a, const Batch& b) { return a.next.top > b.next.top; }
  void AddBatch(std::vector<MergedRange>& ranges);
  MergedRange TakeNext();

  size_t max_row_bytes_;
  SpillBuffer ranges_;
  std::vector<Batch> batches_;     // A heap.
  std::map<uint32_t, Open> open_;  // By their first column.
};

}  // namespace xiyi::rows::xlsx
