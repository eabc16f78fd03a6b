#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "hub/pinned_file.h"
#include "xiyi/progress.h"

// Digests are in lower-case hexadecimal.
namespace xiyi::hub {

std::string Sha256(std::string_view bytes);

// Reads in constant memory, and reports to `progress` as `step`.
std::string Sha256OfFile(const std::filesystem::path& path, const ProgressCallback& progress = {},
                         std::string_view step = {});

// The same, but of the kind that `file`.hash() is.
std::string HashOfFile(const std::filesystem::path& path, const PinnedFile& file,
                       const ProgressCallback& progress = {}, std::string_view step = {});

}  // namespace xiyi::hub
