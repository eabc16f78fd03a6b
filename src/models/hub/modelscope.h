#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "models/hub/language_model.h"
#include "xiyi/progress.h"

namespace xiyi::hub {

struct WantedFile {
  std::string name;
  bool required;  // If not, it is fetched only if the repository has it.
};

// Returns a folder of ModelScope's cache that holds `files` of `repository` ("owner/model"). A
// finished download, xiyi's or the Python client's, is returned with no network use and no hashing,
// unless `verify` asks to check it against the hub's listing and to replace what is damaged.
// Throws Error(kNetwork), Error(kIo), or Error(kModel) if the repository lacks a required file. An
// exception from `progress` cancels and is rethrown.
std::filesystem::path FetchFromModelScope(std::string_view repository, std::string_view revision,
                                          std::span<const WantedFile> files,
                                          const ProgressCallback& progress, bool verify = false);

// As FetchLatestFromHuggingFace, from the master branch into ModelScope's cache.
std::filesystem::path FetchLatestFromModelScope(const LatestModel& model);

}  // namespace xiyi::hub
