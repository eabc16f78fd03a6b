#pragma once

#include "apps/cli/inputs.h"
#include "apps/cli/output.h"
#include "apps/cli/own_model.h"

namespace xiyi::cli {

// Answers the input's rows with the user's own model that `config` names. Returns the exit status.
int PredictRows(const CLI::App& command, const Config& config, PredictionJob job, Input& input,
                const Output& output);

}  // namespace xiyi::cli
