#pragma once

#include <filesystem>
#include <string>

namespace xiyi {

// `configured`, or if that is empty what the environment says. Throws Error(kIo) if it is silent.
std::filesystem::path CacheFolder(const std::string& configured);

}  // namespace xiyi
