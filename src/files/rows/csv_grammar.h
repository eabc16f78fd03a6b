#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "files/rows/reader.h"
#include "files/rows/records.h"
#include "files/rows/text_source.h"

// RFC 4180, a line at a time, plus what people write: blanks around a quoted cell are dropped, and
// quotes that do not enclose a whole cell are part of its text. Tabs after the closing quote, with
// which banks keep Excel from reading a number, stay in the cell as they do in a bare one.
namespace xiyi::rows {

// The separator of a one-column file. It never occurs within a line.
inline constexpr char kNoSeparator = '\n';

enum class LineStart {
  kRecord,
  kWholeRecord,   // A quote that the line does not close is text.
  kInsideQuotes,  // The line continues the last cell.
};

enum class LineEnd {
  kRecord,
  kInsideQuotes,
  kMalformed,  // The quote that would close the continued cell is not at the end of a cell.
};

// Adds the line's cells to `cells`, up to one more than kMaxColumns.
LineEnd SplitCsvLine(std::string_view line, char separator, LineStart start,
                     std::vector<std::string>& cells);

// Delimited text. The separator is that of a `sep=;` line, or else whichever of comma, semicolon,
// tab and bar makes a header; `usual` wins a tie.
std::unique_ptr<RecordSource> ReadCsvRecords(std::unique_ptr<LineSource> lines, char usual,
                                             const InputOptions& options);

}  // namespace xiyi::rows
