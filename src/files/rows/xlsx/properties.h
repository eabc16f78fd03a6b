#pragma once

#include <string>
#include <string_view>

#include "files/rows/reader.h"

// The custom properties in which an output workbook describes itself to a later run.
namespace xiyi::rows::xlsx {

class Archive;

inline constexpr const char* kTextColumnsProperty = "xiyi text columns";  // As --column takes them.
inline constexpr const char* kSummarySheetProperty = "xiyi summary sheet";

// Empty if there is none, or it cannot be read: a workbook's rows do not depend on it.
std::string ReadProperty(Archive& archive, std::string_view name);
// Also empty for a file that is no workbook.
std::string ReadProperty(const InputOptions& file, std::string_view name);

}  // namespace xiyi::rows::xlsx
