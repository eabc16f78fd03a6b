#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <string>

#include "base/format.h"

namespace xiyi {

// Changes when the file does, or a link on the way to it. Empty if there is no such file.
inline std::string FileStamp(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "";
  return Formatted("{} {} {} {}.{} {}.{}", path.string(), status.st_ino, status.st_size,
                   status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                   status.st_ctim.tv_nsec);
}

}  // namespace xiyi
