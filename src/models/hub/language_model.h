#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/hub/sha256.h"
#include "xiyi/progress.h"

// Which files of a repository or a folder make up a language model: one GGUF file, or a checkpoint,
// which is config.json, tokenizer.json and safetensors.
namespace xiyi::hub {

// For the newest version of a model whose files cannot be pinned.
struct LatestModel {
  std::string repository;
  std::string type{};  // As for ChooseGguf.
  ProgressCallback progress{};
  std::function<void()> before_download{};  // Called before the network is first used.
  bool verify = false;                      // Checks a cached model against the hub's listing.

  std::string Name() const { return type.empty() ? repository : repository + ':' + type; }
};

// Of ASCII letters.
std::string InLowerCase(std::string_view text);

// Whether these are safe in a path.
bool IsFileName(std::string_view name);
bool IsNamePart(std::string_view part);
bool IsRepositoryName(std::string_view repository);

bool IsGguf(std::string_view name);
// Whether a file of this name may belong to a language model.
bool IsOfLanguageModel(std::string_view name);

// The GGUF file among `names` that has `type` as its name or at the end of it, in any letter case.
// Without a type it is the one of Q4_K_M, or else the only one; but it is none, which is empty, if
// `names` have a checkpoint or no GGUF file. Throws Error(kModel) with the choices that `place`
// has.
std::string ChooseGguf(const std::vector<std::string>& names, std::string_view type,
                       std::string_view place);

// What to download of a repository's listing, smallest first, so that a folder which has the
// weights has the rest too. Throws Error(kModel) if the repository has no such model, or if the
// file's name shows that it will not load.
std::vector<PinnedFile> ChooseDownloads(const std::vector<PinnedFile>& listing,
                                        const LatestModel& model, std::string_view hub);

// The model that `downloads` make in `folder`: the GGUF file, or the folder. Throws Error(kModel)
// if its index lists a shard that the repository lacks.
std::filesystem::path DownloadedModel(const std::filesystem::path& folder,
                                      const std::vector<PinnedFile>& downloads,
                                      const LatestModel& model, std::string_view hub);

// A cache holds only some of a repository's GGUF files. To make the same choice again with no
// network, it keeps a note of them all.
std::string NoteOfListing(const std::vector<PinnedFile>& listing);

// The model in a folder of a cache, if it is complete. The `note` may be missing. It hashes
// nothing.
std::optional<std::filesystem::path> CachedModel(const std::filesystem::path& folder,
                                                 const std::filesystem::path& note,
                                                 std::string_view type);

}  // namespace xiyi::hub
