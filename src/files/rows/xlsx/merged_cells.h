#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "files/rows/messages.h"
#include "files/rows/records.h"
#include "files/rows/spill_buffer.h"
#include "files/rows/xlsx/archive.h"
#include "xiyi/error.h"

namespace xiyi::rows::xlsx {

// The position from 0 of the column in a reference such as "AB12", up to kMaxColumns.
inline std::optional<size_t> ColumnOf(std::string_view reference) {
  size_t number = 0;
  for (const char letter : reference) {
    if (letter < 'A' || letter > 'Z') break;
    number = std::min(number * 26 + (letter - 'A' + 1), kMaxColumns + 1);
  }
  if (number == 0) return std::nullopt;
  return number - 1;
}

inline std::optional<uint32_t> RowOf(std::string_view reference) {
  return ParseNumber<uint32_t>(
      reference.substr(std::min(reference.find_first_of("0123456789"), reference.size())));
}

// From "A1:B2".
inline std::optional<MergedRange> RangeOf(std::string_view reference) {
  const std::string_view first = reference.substr(0, reference.find(':'));
  const std::string_view last = reference.substr(reference.find(':') + 1);
  const auto top = RowOf(first);
  const auto bottom = RowOf(last);
  const auto left = ColumnOf(first);
  const auto right = ColumnOf(last);
  if (!top || !bottom || !left || !right || *top > *bottom || *left > *right ||
      *left >= kMaxColumns) {
    return std::nullopt;
  }
  return MergedRange{*top, *bottom, static_cast<uint32_t>(*left), static_cast<uint32_t>(*right)};
}

// A sheet's merged cells, in constant memory. The sheet lists them after its rows and in any order,
// so it is read for them first, and they are sorted in batches that are merged as rows pass.
class MergedCells {
 public:
  MergedCells(Archive& archive, const std::string& part, size_t max_row_bytes)
      : max_row_bytes_(max_row_bytes) {
    archive.Preview([&] {
      Loader loader(archive, part);
      try {
        while (loader.Parse()) AddBatch(loader.batch);
      } catch (const Error& error) {
        // Damage is reported when the rows before it have been read.
        if (error.code() != ErrorCode::kInvalidArgument) throw;
      }
      AddBatch(loader.batch);
    });
  }

  // Sets `row.merged`, and repeats the values that are merged down into a row which has any of its
  // own. Rows must come in order.
  void Apply(Record& row) {
    std::vector<std::string>& cells = row.cells;
    if (cells.empty()) return;
    std::erase_if(open_, [&](const auto& open) { return open.second.range.bottom < row.line; });

    size_t bytes = 0;
    for (const std::string& cell : cells) bytes += cell.size();
    for (auto& [column, open] : open_) {
      if (open.value.empty() || (column < cells.size() && !cells[column].empty())) continue;
      cells.resize(std::max<size_t>(cells.size(), column + 1));
      cells[column] = open.value;
      bytes += open.value.size();
      if (open.stored.kind == Cell::Kind::kEmpty) continue;
      row.values.resize(std::max<size_t>(row.values.size(), column + 1));
      row.values[column] = open.stored;
    }
    if (bytes > max_row_bytes_) {
      row.error = TooLongMessage(max_row_bytes_);
      for (std::string& cell : cells) CutToExcerpt(cell);
    }

    while (!batches_.empty() && batches_.front().next.top <= row.line) {
      const MergedRange range = TakeNext();
      if (range.bottom < row.line) continue;
      const bool goes_on = range.bottom > row.line && range.left < cells.size();
      open_.try_emplace(range.left,
                        Open{range, goes_on ? cells[range.left] : "",
                             range.left < row.values.size() ? row.values[range.left] : Cell()});
    }
    // Ranges may not overlap. Of those that do, the leftmost counts.
    for (const auto& [column, open] : open_) {
      if (row.merged.empty() || row.merged.back().right < column) row.merged.push_back(open.range);
    }
  }

 private:
  static constexpr size_t kRangesInBatch = 1 << 16;

  // Pauses when a batch is full.
  class Loader final : public XmlPart {
   public:
    using XmlPart::XmlPart;

    std::vector<MergedRange> batch;

   private:
    void Start(std::string_view name, const Attributes& attributes) override {
      if (name != "mergeCell") return;
      if (const auto range = RangeOf(attributes["ref"])) batch.push_back(*range);
      if (batch.size() == kRangesInBatch) Pause();
    }
  };

  struct Batch {
    MergedRange next;
    uint64_t offset;  // Of `next` in `ranges_`.
    uint64_t end;
  };

  struct Open {
    MergedRange range;
    std::string value;
    Cell stored;
  };

  static bool StartsLater(const Batch& a, const Batch& b) { return a.next.top > b.next.top; }
  void AddBatch(std::vector<MergedRange>& ranges) {
    if (ranges.empty()) return;
    std::ranges::sort(ranges, {}, &MergedRange::top);
    const uint64_t offset = ranges_.size();
    for (const MergedRange& range : ranges) ranges_.AppendValue(range);
    batches_.push_back({ranges.front(), offset, ranges_.size()});
    std::ranges::push_heap(batches_, StartsLater);
    ranges.clear();
  }

  MergedRange TakeNext() {
    std::ranges::pop_heap(batches_, StartsLater);
    Batch& batch = batches_.back();
    const MergedRange range = batch.next;
    batch.offset += sizeof range;
    if (batch.offset == batch.end) {
      batches_.pop_back();
    } else {
      batch.next = ranges_.ReadValue<MergedRange>(batch.offset);
      std::ranges::push_heap(batches_, StartsLater);
    }
    return range;
  }

  size_t max_row_bytes_;
  SpillBuffer ranges_;
  std::vector<Batch> batches_;     // A heap.
  std::map<uint32_t, Open> open_;  // By their first column.
};

}  // namespace xiyi::rows::xlsx
