#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/file.h"

namespace inference {
class ModelConfig;
}

// Reading and writing a model's configuration. A setting that xiyi does not implement, and that
// would change results, is refused by name with Error(kInvalidArgument).
namespace xiyi::kserve {

using ConfigPointer = std::shared_ptr<inference::ModelConfig>;

ConfigPointer ParseConfigText(std::string_view text);
ConfigPointer ParseConfigJson(std::string_view json);
// An empty one if there is no such file.
ConfigPointer ReadConfigFile(const fs::path& path);
// For a model whose platform is xiyi itself.
ConfigPointer BuiltInConfig(std::string_view text);

std::string ConfigText(const inference::ModelConfig& config);

}  // namespace xiyi::kserve
