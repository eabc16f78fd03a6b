#pragma once

#include <memory>

#include "cli/arguments.h"
#include "rows/reader.h"
#include "xiyi/task.h"

// From the command line to what it names.
namespace xiyi::cli {

// Enough short rows to fill the next batch while one runs.
inline constexpr size_t kRowsInFlight = 128;

// The arguments must hold a task. `kind` is what a bare schema means.
Task ReadTask(const Arguments& arguments, TaskKind kind);

Config ReadConfig(const Arguments& arguments);

std::unique_ptr<rows::Reader> OpenRows(const rows::InputOptions& input);

}  // namespace xiyi::cli
