#include "hub/modelscope_cache.h"

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "hub/environment.h"
#include "hub/local_copies.h"

namespace xiyi::hub {
namespace {

bool Exists(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error);
}

// Older clients note "Revision:NAME,CreatedAt:TIME" in .mv. The oldest note nothing.
bool NotesOtherRevision(const fs::path& folder, std::string_view revision) {
  try {
    const std::string note = ReadFile(folder / ".mv", 1 << 12);
    return note.starts_with("Revision:") &&
           Trimmed(note.substr(0, note.find(','))) != Formatted("Revision:{}", revision);
  } catch (const Error&) {
    return false;
  }
}

// Older clients write each dot of a model's name as three underscores.
std::string WithoutDots(std::string_view name) {
  std::string result;
  for (const char c : name) result += c == '.' ? "___" : std::string(1, c);
  return result;
}

}  // namespace

ModelScopeCache::ModelScopeCache(std::string_view repository, std::string_view revision) {
  const size_t slash = repository.find('/');
  if (slash == std::string_view::npos) {
    Fail(ErrorCode::kInvalidArgument, "a ModelScope model is named owner/model, not {}",
         repository);
  }
  const std::string_view name = repository.substr(slash + 1);
  std::vector<std::string_view> owners = {repository.substr(0, slash)};
  if (owners[0] == "iic") owners.emplace_back("damo");  // Its former name.

  fs::path root = PathVariable({"MODELSCOPE_CACHE"});
  if (root.empty()) root = HomeFolder() / ".cache/modelscope";
  for (const std::string_view owner : owners) {
    const fs::path snapshots = root / "models" / Formatted("{}--{}", owner, name) / "snapshots";
    this_revision.push_back(snapshots / revision);
    for (const fs::path& folder : ListFolder(snapshots)) any_revision.push_back(folder);
    for (const char* layout : {"models", "hub/models", "hub", ""}) {
      const fs::path folder = root / layout / owner / WithoutDots(name);
      if (!NotesOtherRevision(folder, revision)) this_revision.push_back(folder);
      any_revision.push_back(folder);
    }
  }
  snapshot = this_revision.front();
  lock = root / ".lock" / Formatted("xiyi--{}--{}", owners[0], name);
}

fs::path UnfinishedMark(const fs::path& folder) { return folder / ".xiyi.unfinished"; }

bool IsFinished(const fs::path& folder, std::span<const WantedFile> files) {
  const auto is_settled = [&](const WantedFile& file) {
    std::error_code error;
    if (fs::file_size(folder / file.name, error) > 0 && !error) return true;
    // The Python client leaves no mark but its partial file.
    return !file.required && !Exists(folder / (file.name + ".incomplete")) &&
           !Exists(folder / "._____temp" / file.name);
  };
  // The mark comes last, so that a download which begins during this call is noticed.
  return Exists(folder) && std::ranges::all_of(files, is_settled) &&
         !Exists(UnfinishedMark(folder));
}

}  // namespace xiyi::hub
