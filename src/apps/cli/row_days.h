#pragma once

#include <optional>
#include <string>

#include "apps/cli/options.h"
#include "files/rows/reader.h"

// --today-column: the day from which each row's relative dates count.
namespace xiyi::cli {

// Call it after AddAnalysisOptions and the input's options.
void AddTodayColumn(CLI::App& command);
// Its value. Throws if the input's columns are known and lack it.
std::optional<std::string> ReadTodayColumn(const CLI::App& command, const rows::Reader& reader);

// Null if there is none.
const OrderedJson* FindField(const rows::Row& row, const std::string& column);
// In ISO 8601, or empty for an empty cell. Throws if the row lacks the column or it holds no date.
std::string DayOf(const rows::Row& row, const std::string& column);

}  // namespace xiyi::cli
