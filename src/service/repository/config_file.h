#pragma once

#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "base/file.h"
#include "xiyi/onnx.h"

namespace inference {
class ModelConfig;
}

namespace xiyi::onnx {
class Sessions;
}

// Reading and writing a model's configuration, and what it means by Triton's rules. Failures are
// Error(kInvalidArgument). A setting that xiyi does not implement, and that would change results,
// is refused by name.
namespace xiyi::kserve {

using ConfigPointer = std::shared_ptr<inference::ModelConfig>;

ConfigPointer ParseConfigText(std::string_view text);
ConfigPointer ParseConfigJson(std::string_view json);
// An empty one if there is no such file.
ConfigPointer ReadConfigFile(const fs::path& path);
// Fills in the platform, the backend and the version policy of a checkpoint, which xiyi runs
// itself.
void CompleteOwnPlatform(inference::ModelConfig& config);
// For a model whose platform is xiyi itself.
ConfigPointer BuiltInConfig(const std::string& name, std::string_view text);

std::string ConfigText(const inference::ModelConfig& config);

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
