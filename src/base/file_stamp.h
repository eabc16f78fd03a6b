#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <map>
#include <string>

#include "base/error.h"

namespace xiyi {

// A string that changes whenever the file, or a symbolic link on its path, does. Empty if there is
// no such file.
inline std::string FileStamp(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "";
  return Formatted("{} {} {} {}.{} {}.{}", path.string(), status.st_ino, status.st_size,
                   status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                   status.st_ctim.tv_nsec);
}

// Files that are read more than once, and must be the same each time.
class FileStamps {
 public:
  // Call it before the file is first read.
  void Add(const std::filesystem::path& path) { stamps_.emplace(path, FileStamp(path)); }

  // Throws Error(kIo), naming the file.
  void RequireUnchanged() const {
    for (const auto& [path, stamp] : stamps_) {
      if (FileStamp(path) == stamp) continue;
      Fail(ErrorCode::kIo, "{} changed while it was read", path.string());
    }
  }

 private:
  std::map<std::filesystem::path, std::string> stamps_;
};

}  // namespace xiyi
