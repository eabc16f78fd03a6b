#pragma once

#include <memory>

#include "rows/reader.h"
#include "rows/records.h"

namespace xiyi::rows {

// Finds the header and the text column among `records`, and names the cells of the rows below.
std::unique_ptr<Reader> ReadTable(std::unique_ptr<RecordSource> records,
                                  const InputOptions& options);

}  // namespace xiyi::rows
