#include "base/cache_folder.h"

#include <cstdlib>

#include "xiyi/error.h"

namespace xiyi {

std::filesystem::path CacheFolder(const std::string& configured) {
  if (!configured.empty()) return configured;
  using Choice = std::pair<const char*, const char*>;
  for (const auto& [variable, below] :
       {Choice{"XIYI_CACHE_DIR", ""}, Choice{"XDG_CACHE_HOME", "xiyi"},
        Choice{"HOME", ".cache/xiyi"}}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return std::filesystem::path(value) / below;
  }
  throw Error(ErrorCode::kIo, "there is no folder for packed weights: set XIYI_CACHE_DIR or HOME");
}

}  // namespace xiyi
