#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "hub/pinned_file.h"
#include "xiyi/progress.h"

namespace xiyi::hub {

struct PinnedRepository {
  std::string name;  // "owner/model"
  std::string commit;
  std::vector<PinnedFile> files;
};

// Returns a folder of the standard Hugging Face cache that holds every file, each hashed during
// this call. Downloads those that are missing or damaged, and writes nothing if a snapshot has them
// all. Throws Error(kNetwork) or Error(kIo). An exception from `progress` cancels and is rethrown.
std::filesystem::path FetchFromHuggingFace(const PinnedRepository& repository,
                                           const ProgressCallback& progress);

}  // namespace xiyi::hub
