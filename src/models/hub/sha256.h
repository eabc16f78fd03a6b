#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "xiyi/progress.h"

// Digests are in lower-case hexadecimal.
namespace xiyi::hub {

// A file whose content is known before it is fetched.
struct PinnedFile {
  std::string name;
  std::string sha256;  // Lower case. Empty only if a hub lists none.
  uint64_t size;
  std::string git_hash{};  // What Hugging Face lists instead for a small file.

  // If it is empty, the size alone is checked.
  const std::string& hash() const { return sha256.empty() ? git_hash : sha256; }
};

std::string Sha256(std::string_view bytes);

// Reads in constant memory, and reports to `progress` as `step`.
std::string Sha256OfFile(const std::filesystem::path& path, const ProgressCallback& progress = {},
                         std::string_view step = {});

// Like Sha256OfFile, but computes a git blob hash if that is what `file` is pinned by.
std::string HashOfFile(const std::filesystem::path& path, const PinnedFile& file,
                       const ProgressCallback& progress = {}, std::string_view step = {});

}  // namespace xiyi::hub
