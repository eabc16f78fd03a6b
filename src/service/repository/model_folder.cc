#include "service/repository/model_folder.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/file_stamp.h"

namespace xiyi::kserve {

ModelFolder::ModelFolder(fs::path path, std::optional<fs::path> fence)
    : path_(std::move(path)), fence_(std::move(fence)) {}

fs::path ModelFolder::File(const fs::path& relative) const {
  if (relative.is_absolute() || std::ranges::count(relative, "..") > 0 ||
      relative.native().find('\0') != std::string::npos) {
    Invalid("{} lies outside the model's folder", relative.string());
  }
  fs::path file = path_ / relative;
  if (!fence_) return file;
  const fs::path fence = fs::canonical(*fence_);
  if (std::ranges::mismatch(fence, fs::weakly_canonical(file)).in1 != fence.end()) {
    Invalid("{} leads outside the repository", relative.string());
  }
  return file;
}

std::set<int64_t> ModelFolder::Versions() const {
  std::set<int64_t> versions;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    const std::optional<int64_t> version = ParseVersion(entry.path().filename().native());
    if (version && entry.is_directory()) versions.insert(*version);
  }
  return versions;
}

std::string ModelFolder::Stamp() const {
  std::set<fs::path> entered;  // Each once, which ends a loop of links.
  std::set<std::string> lines;
  std::error_code error;
  const fs::path own = fs::canonical(path_, error);
  for (fs::recursive_directory_iterator entry(path_,
                                              fs::directory_options::follow_directory_symlink |
                                                  fs::directory_options::skip_permission_denied,
                                              error);
       !error && entry != fs::end(entry); entry.increment(error)) {
    std::error_code ignored;
    const bool is_folder = entry->is_directory(ignored);
    lines.insert(is_folder ? entry->path().string() : FileStamp(entry->path()));
    if (!is_folder) continue;
    const fs::path real = fs::canonical(entry->path(), ignored);
    // Other models lie above this one.
    const bool above = std::ranges::mismatch(real, own).in1 == real.end();
    if (above || !entered.insert(real).second) entry.disable_recursion_pending();
  }
  std::string stamp;
  for (const std::string& line : lines) stamp += line + "\n";
  return stamp;
}

std::optional<int64_t> ParseVersion(std::string_view text) {
  int64_t version = -1;
  std::from_chars(text.begin(), text.end(), version);
  if (version < 0 || std::to_string(version) != text) return std::nullopt;
  return version;
}

}  // namespace xiyi::kserve
