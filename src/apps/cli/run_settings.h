#pragma once

#include "apps/cli/own_model.h"
#include "apps/cli/run_tasks.h"
#include "files/rows/writer.h"

namespace xiyi::cli {

// Gives `file` all that changes the answers of `extract` and `classify`, for --resume to compare.
void SetRunSettings(const CLI::App& command, const Config& config, const RunTasks& tasks,
                    const rows::InputOptions& input, Format format, rows::OutputOptions& file);

// The same for a user's own model.
OrderedJson PredictionSettings(const CLI::App& command, const Config& config, PredictionJob job,
                               const ModelInfo& info, const rows::InputOptions& input,
                               Format format);

}  // namespace xiyi::cli
