#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "xiyi/progress.h"

// Digests are in lower-case hexadecimal.
namespace xiyi::hub {

std::string Sha256(std::string_view bytes);

// Reads in constant memory, and reports to `progress` as `step`.
std::string Sha256OfFile(const std::filesystem::path& path, const ProgressCallback& progress = {},
                         std::string_view step = {});

}  // namespace xiyi::hub
