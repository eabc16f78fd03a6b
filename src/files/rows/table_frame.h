#pragma once

#include <cstddef>
#include <deque>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "files/rows/records.h"

// Tells a table's rows from what exports put around them: titles, header, dashed lines and footer.
namespace xiyi::rows {

// Reads the non-empty records, with lookahead.
class Lookahead {
 public:
  explicit Lookahead(RecordSource& source) : source_(source) {}

  // The record `index` places ahead. Null past the end, and past the sample if the records before
  // it take too much memory.
  const Record* Peek(size_t index);
  // Whether a record is left. A read error is thrown only after all records before it are taken.
  bool HasMore();
  // Removes and returns the next record, which Peek(0) must have returned.
  Record Take();

  bool ended() const { return ended_; }
  // Throws the fault that has been met further on, if any.
  void CheckIntact() const {
    if (fault_) std::rethrow_exception(fault_);
  }

 private:
  RecordSource& source_;
  std::deque<Record> records_;
  size_t bytes_ = 0;
  bool ended_ = false;
  std::exception_ptr fault_;
};

// A merged cell counts once.
size_t CountFilled(const Record& record);

std::string NameByPosition(size_t index);

// A header's cells as distinct names.
std::vector<std::string> ColumnNames(const std::vector<std::string>& header);

struct Header {
  size_t titles = 0;  // How many records come before it.
  size_t rows = 1;    // More if its cells are merged down.
  // For each column, its name in the lowest header row that has one.
  std::vector<std::string> cells;
  std::vector<size_t> text_indexes{};  // In the order of their joining.
};

// The header that begins `index` records ahead, but for its `text_indexes`.
Header HeaderAt(Lookahead& ahead, size_t index);

// The header that has `column`, or one of the usual names if that is empty. Unless `may_wait` is
// set, nothing is read past a first record that has it.
std::optional<Header> FindHeader(Lookahead& ahead, std::string_view column, bool may_wait);

// How many of the next records are a dashed line or the footer, and so no rows of the table.
size_t CountNonDataRows(Lookahead& ahead, const Header& header, bool delimited);

}  // namespace xiyi::rows
