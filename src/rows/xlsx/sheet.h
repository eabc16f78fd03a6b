#pragma once

#include <memory>

#include "rows/reader.h"
#include "rows/records.h"

namespace xiyi::rows::xlsx {

// The rows of the sheet that `options` names, or else of the first visible one.
std::unique_ptr<RecordSource> ReadSheetRecords(const InputOptions& options);

}  // namespace xiyi::rows::xlsx
