#pragma once

#include <string>

#include "apps/cli/options.h"
#include "files/rows/reader.h"

// --today-column: the day from which each row's relative dates count.
namespace xiyi::cli {

// Call it after AddAnalysisOptions and the input's options.
void AddTodayColumn(CLI::App& command);

// In ISO 8601, or empty for an empty cell. Throws if the row lacks the column or it holds no date.
std::string DayOf(const rows::Row& row, const std::string& column);

}  // namespace xiyi::cli
