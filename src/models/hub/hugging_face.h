#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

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

// For a model whose files cannot be pinned: returns a folder of the same cache that holds those of
// the top-level files of its main branch that are `wanted`. The snapshot that refs/main names,
// xiyi's or Python's, is returned with no network use and no hashing if it is complete: if it has,
// as far as they are wanted, config.json, tokenizer.json, and model.safetensors or every shard that
// model.safetensors.index.json lists. `verify` checks it against the hub's listing all the same.
// `before_download` is called before the network is first used. Throws as above,
// Error(kInvalidArgument) for what is no repository's name, and Error(kModel) for an incomplete
// one.
std::filesystem::path FetchLatestFromHuggingFace(
    std::string_view repository, const std::function<bool(std::string_view file)>& wanted,
    const ProgressCallback& progress, const std::function<void()>& before_download,
    bool verify = false);

using NameFilter = std::function<bool(std::string_view name)>;

// The files at the top of `folder`, and in those of its folders that it `enters`, as sorted
// relative paths.
std::vector<std::string> FilesIn(const std::filesystem::path& folder, const NameFilter& enters);

// Which of a repository's files to fetch.
struct FileChoice {
  NameFilter enters;  // As for FilesIn.
  std::function<std::vector<std::string>(const std::vector<std::string>& paths)> choose;
};

// As FetchLatestFromHuggingFace, for a model whose optional files change its answers. Python's
// snapshot may lack such a file, so the hub is asked once for each commit what it has. In offline
// mode one that it was never asked about is taken as it is.
std::filesystem::path FetchChosenFromHuggingFace(std::string_view repository,
                                                 const FileChoice& choice,
                                                 const ProgressCallback& progress,
                                                 bool verify = false);

}  // namespace xiyi::hub
