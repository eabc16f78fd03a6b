#pragma once

#include <cstddef>
#include <deque>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rows/records.h"

// Tells a table's rows from what exports put around them: titles, header, dashed lines and footer.
namespace xiyi::rows {

// The records that are not empty, with a view of those to come.
class Lookahead {
 public:
  explicit Lookahead(RecordSource& source) : source_(source) {}

  // The record `index` places ahead. Null past the end, and past the sample if the records before
  // it take too much memory.
  const Record* Peek(size_t index);
  // Throws a fault of the file once no record is left before it.
  bool HasMore();
  // Of a record that Peek(0) has shown.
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
  size_t titles = 0;               // How many records come before it.
  size_t rows = 1;                 // More if its cells are merged down.
  std::vector<std::string> cells;  // The lowest name of each column.
  size_t text_index = 0;
};

// The header that begins `index` records ahead, but for its `text_index`.
Header HeaderAt(Lookahead& ahead, size_t index);

// The header that has `column`, or one of the usual names if that is empty. Unless `may_wait` is
// set, nothing is read past a first record that has it.
std::optional<Header> FindHeader(Lookahead& ahead, std::string_view column, bool may_wait);

// How many of the next records are a dashed line or the footer, and so no rows of the table.
size_t CountNonDataRows(Lookahead& ahead, const Header& header, bool delimited);

}  // namespace xiyi::rows
