#pragma once

#include <memory>

#include "rows/reader.h"
#include "rows/line_source.h"
#include "rows/records.h"

namespace xiyi::rows {

// Delimited text. The separator is that of a `sep=;` line, or else whichever of comma, semicolon,
// tab and bar makes a header; `usual` wins a tie.
std::unique_ptr<RecordSource> ReadCsvRecords(std::unique_ptr<LineSource> lines, char usual,
                                             const InputOptions& options);

}  // namespace xiyi::rows
