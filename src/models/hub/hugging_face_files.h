#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "models/hub/hugging_face.h"
#include "models/hub/server.h"

// Which files a model on Hugging Face has, and which it needs.
namespace xiyi::hub {

using FileFilter = std::function<bool(std::string_view file)>;

// The hub or its mirror, as the environment sets it.
Server HuggingFace(const ProgressCallback& progress = {});

// Lower-case hexadecimal, and so safe in a path.
bool IsHash(std::string_view text);

// Throws Error(kInvalidArgument).
void CheckRepositoryName(std::string_view repository);

// The wanted files at the top of the main branch. Each name and hash is safe in a path. They come
// smallest first, so that a snapshot which has its weights has the rest too. Throws
// Error(kNetwork), or Error(kModel) if they make no checkpoint.
PinnedRepository ListLatest(const Server& server, std::string_view repository,
                            const FileFilter& wanted);

// A wanted file without which `snapshot` is no checkpoint. It hashes nothing.
std::optional<std::string> FileMissingFrom(const std::filesystem::path& snapshot,
                                           const FileFilter& wanted);

}  // namespace xiyi::hub
