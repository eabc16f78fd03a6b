#pragma once

#include "apps/cli/run_tasks.h"
#include "files/rows/writer.h"

namespace xiyi::cli {

// Gives `file` all that changes the answers of `extract` and `classify`, for --resume to compare.
void SetRunSettings(const CLI::App& command, const Config& config, const RunTasks& tasks,
                    const rows::InputOptions& input, Format format, rows::OutputOptions& file);

}  // namespace xiyi::cli
