#pragma once

#include <filesystem>
#include <string_view>

#include "hub/pinned_file.h"
#include "hub/server.h"
#include "xiyi/progress.h"

namespace xiyi::hub {

// Fetches `target` and, once it matches `file`, moves it to `destination` in one step. After a
// failure or a crash, the next call resumes from the partial file beside `destination`. That has a
// fixed name, so hold a FileLock meanwhile. An exception from `progress` cancels and is rethrown.
void Download(const Server& server, std::string_view target, const PinnedFile& file,
              const std::filesystem::path& destination, const ProgressCallback& progress);

}  // namespace xiyi::hub
