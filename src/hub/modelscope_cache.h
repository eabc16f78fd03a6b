#pragma once

#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include "hub/modelscope.h"

namespace xiyi::hub {

// Where the versions of ModelScope's Python client keep one revision of a model.
struct ModelScopeCache {
  ModelScopeCache(std::string_view repository, std::string_view revision);

  // In the present layout. Only this is written to: the older ones hold any revision under one
  // name.
  std::filesystem::path snapshot;
  std::filesystem::path lock;
  std::vector<std::filesystem::path> this_revision;  // By preference, `snapshot` first.
  std::vector<std::filesystem::path> any_revision;   // May hold files with the same content.
};

// Exists from before the first file of a download arrives in `folder` until after the last.
std::filesystem::path UnfinishedMark(const std::filesystem::path& folder);

// Looks at names and sizes only, and needs no lock.
bool IsFinished(const std::filesystem::path& folder, std::span<const WantedFile> files);

}  // namespace xiyi::hub
