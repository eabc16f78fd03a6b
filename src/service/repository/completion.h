#pragma once

#include <set>

#include "service/repository/config_file.h"
#include "xiyi/onnx.h"

namespace xiyi::onnx {
class Sessions;
}

// What a configuration means, by Triton's rules. Failures are Error(kInvalidArgument).
namespace xiyi::kserve {

// Those of `present` that are to be served.
std::set<int64_t> ChooseVersions(const inference::ModelConfig& config,
                                 const std::set<int64_t>& present);

// The settings for the runtime hold before Complete too; those for batching only after it.
OnnxOptions OptionsOf(const inference::ModelConfig& config);

// Fills in what is left out, from the graph and the defaults, and checks the rest against it.
void Complete(inference::ModelConfig& config, const onnx::Sessions& graph);
// The same for the model in a file. Returns the graph's inputs.
std::vector<TensorSpec> CompleteFromFile(inference::ModelConfig& config, const std::string& path);

}  // namespace xiyi::kserve
