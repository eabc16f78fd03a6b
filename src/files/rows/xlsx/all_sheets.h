#pragma once

#include <memory>

#include "files/rows/reader.h"

namespace xiyi::rows::xlsx {

// The tables of a workbook's visible sheets, one after another. All their headers are read at once,
// so a column that no sheet has is refused before any row is given.
std::unique_ptr<Reader> ReadAllSheets(const InputOptions& options);

}  // namespace xiyi::rows::xlsx
