#pragma once

#include <memory>

#include "files/rows/reader.h"

namespace xiyi::rows {

// The body of a Word document as one row: a line for each paragraph, break and row of a table, with
// tabs between cells. Tracked changes count as accepted.
std::unique_ptr<Reader> ReadDocx(const InputOptions& options);

}  // namespace xiyi::rows
