#pragma once

#include <optional>
#include <set>
#include <string>

#include "base/file.h"

namespace xiyi::kserve {

// One model's folder in a repository.
class ModelFolder {
 public:
  // With a `fence`, no file is handed out that lies outside it, through a link either.
  ModelFolder(fs::path path, std::optional<fs::path> fence);

  // Throws if `relative` is absolute or climbs.
  fs::path File(const fs::path& relative) const;
  std::set<int64_t> Versions() const;
  // Changes when any file does.
  std::string Stamp() const;

 private:
  fs::path path_;
  std::optional<fs::path> fence_;
};

// As Triton has them: digits, without a leading zero.
std::optional<int64_t> ParseVersion(std::string_view text);

}  // namespace xiyi::kserve
