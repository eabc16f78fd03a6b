#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "xiyi/error.h"

// What a folder that is to be translated holds, and what becomes of each file.
namespace xiyi::service {

// The files that xiyi keeps in an output folder.
inline constexpr const char* kFolderRecord = ".xiyi-record";
inline constexpr const char* kFolderMemory = ".xiyi-memory";
inline constexpr const char* kPartialFile = ".xiyi-partial";
inline constexpr const char* kBesideSuffix = ".xiyi-new";

// Either may lie within the other. What is in the inner one then does not count as the outer's.
class FolderPair {
 public:
  // Throws Error(kInvalidArgument) unless they are two folders. The output need not exist.
  FolderPair(const std::string& input, const std::string& output);

  // These paths have no links.
  const fs::path& input() const { return input_; }
  const fs::path& output() const { return output_; }
  bool InInput(const fs::path& real) const;
  bool InOutput(const fs::path& real) const;

 private:
  fs::path input_;
  fs::path output_;
};

struct ListedFile {
  std::string source;  // Within the input.
  std::string path;    // Within the output.
  bool translated = false;
  uint64_t size = 0;
  bool may_link = false;         // It may be a site's page, menu or configuration.
  std::optional<Error> error{};  // It, or this folder, cannot be read.
};

struct FolderListing {
  std::vector<ListedFile> files;     // In the order of their paths.
  std::vector<std::string> folders;  // Each before those within it.
  std::vector<std::string> left_out;
  // A site's configuration usually lies beside the folder of its pages. Only `source` is set.
  std::vector<ListedFile> configuration_above;
  // Those that every folder and every translated file gives.
  fs::perms shared_permissions = fs::perms::all;
};

// Follows links, unless they lead round, into the output, to a hidden file or out of the project.
FolderListing ListFolder(const FolderPair& folders, const std::vector<std::string>& exclude);

}  // namespace xiyi::service
