#pragma once

#include <filesystem>
#include <string>

namespace xiyi {

// Returns `configured`, or if that is empty the folder that XIYI_CACHE_DIR, XDG_CACHE_HOME or HOME
// implies. Throws Error(kIo) if none is set.
std::filesystem::path CacheFolder(const std::string& configured);

}  // namespace xiyi
