#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "models/hub/language_model.h"
#include "models/hub/sha256.h"
#include "xiyi/progress.h"

namespace xiyi::hub {

struct Server;

// The hub or its mirror, as the environment sets it.
Server HuggingFace(const ProgressCallback& progress = {});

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

// Returns the GGUF file, or the folder of the checkpoint, in the same cache, from the top of the
// repository's main branch. One that is in the snapshot which refs/main names, xiyi's or Python's,
// is returned with no network use and no hashing. Throws as above, Error(kInvalidArgument) for what
// is no repository's name, and Error(kModel) if the repository has no such model.
std::filesystem::path FetchLatestFromHuggingFace(const LatestModel& model);

using NameFilter = std::function<bool(std::string_view name)>;

// The files at the top of `folder`, and in those of its folders that it `enters`, as sorted
// relative paths.
std::vector<std::string> FilesIn(const std::filesystem::path& folder, const NameFilter& enters);

// Which of a repository's files to fetch.
struct FileChoice {
  NameFilter enters;  // As for FilesIn.
  std::function<std::vector<std::string>(const std::vector<std::string>& paths)> choose;
};

// As FetchLatestFromHuggingFace, for a folder whose optional files change its answers. Python's
// snapshot may lack such a file, so the hub is asked once for each commit what it has. In offline
// mode one that it was never asked about is taken as it is.
std::filesystem::path FetchChosenFromHuggingFace(std::string_view repository,
                                                 const FileChoice& choice,
                                                 const ProgressCallback& progress,
                                                 bool verify = false);

}  // namespace xiyi::hub
