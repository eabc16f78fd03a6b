#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "models/hub/sha256.h"
#include "xiyi/progress.h"

// Finding and reusing files that are on disk already.
namespace xiyi::hub {

// Checks files by size and hash. It reads each once, however many symbolic links lead to it. One
// that is missing or unreadable is not intact.
class Verifier {
 public:
  explicit Verifier(ProgressCallback progress) : progress_(std::move(progress)) {}

  bool IsIntact(const std::filesystem::path& path, const PinnedFile& file);
  bool HoldsAll(const std::filesystem::path& folder, std::span<const PinnedFile> files);
  std::optional<std::filesystem::path> FindIn(std::span<const std::filesystem::path> folders,
                                              const PinnedFile& file);

 private:
  ProgressCallback progress_;
  std::map<std::tuple<std::filesystem::path, std::filesystem::file_time_type>, std::string> hashes_;
};

// Sorted; empty if `folder` cannot be read.
std::vector<std::filesystem::path> ListFolder(const std::filesystem::path& folder);

// Replaces the file in one step. Hold a FileLock meanwhile.
void WriteWhole(const std::filesystem::path& path, std::string_view bytes);

enum class LinkKind { kSymbolic, kHard };

// Replaces `destination`, in one step, with a link to `source`, or with a copy where the file
// system cannot link. Hold a FileLock meanwhile.
void LinkOrCopy(const std::filesystem::path& source, const std::filesystem::path& destination,
                LinkKind kind);

}  // namespace xiyi::hub
