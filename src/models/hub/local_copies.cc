#include "models/hub/local_copies.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/file.h"
#include "models/hub/sha256.h"

namespace xiyi::hub {
namespace {

bool HasSize(const fs::path& path, uint64_t size) {
  std::error_code error;
  return fs::file_size(path, error) == size && !error && access(path.c_str(), R_OK) == 0;
}

}  // namespace

bool Verifier::IsIntact(const fs::path& path, const PinnedFile& file) {
  if (!HasSize(path, file.size)) return false;
  if (file.hash().empty()) return true;
  std::error_code error;
  // The key includes the modification time, so a file that another process has repaired is hashed
  // again.
  std::string& hash = hashes_[{fs::canonical(path, error), fs::last_write_time(path, error)}];
  if (hash.empty()) hash = HashOfFile(path, file, progress_, "checking " + file.name);
  return hash == file.hash();
}

bool Verifier::HoldsAll(const fs::path& folder, std::span<const PinnedFile> files) {
  const auto intact = [&](const PinnedFile& file) { return IsIntact(folder / file.name, file); };
  if (!std::ranges::all_of(files, intact)) return false;
  // Check again, which hashes only the files that were modified during the first pass.
  return std::ranges::all_of(files, intact);
}

std::optional<fs::path> Verifier::FindIn(std::span<const fs::path> folders,
                                         const PinnedFile& file) {
  for (const fs::path& folder : folders) {
    if (IsIntact(folder / file.name, file)) return folder / file.name;
  }
  return std::nullopt;
}

std::vector<fs::path> ListFolder(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != end(entry); entry.increment(error)) {
    entries.push_back(entry->path());
  }
  std::ranges::sort(entries);
  return entries;
}

void WriteWhole(const fs::path& path, std::string_view bytes) {
  CreateDirectories(path.parent_path());
  AtomicFile file(path);
  file.file().Write(bytes);
  file.Commit();
}

void LinkOrCopy(const fs::path& source, const fs::path& destination, LinkKind kind) {
  CreateDirectories(destination.parent_path());
  std::error_code error;
  if (fs::equivalent(source, destination, error)) return;
  const fs::path original = fs::canonical(source, error);
  if (error) FailIo("read", source, error.value());

  const fs::path temporary = fs::path(destination) += ".xiyi.link";
  fs::remove(temporary, error);
  if (kind == LinkKind::kHard) {
    fs::create_hard_link(original, temporary, error);
  } else {  // Relative, so that the cache can be moved.
    const fs::path relative = fs::relative(original, destination.parent_path(), error);
    if (!error) fs::create_symlink(relative, temporary, error);
  }
  if (error) {
    AtomicFile copy(destination);
    const File file(original, O_RDONLY);
    std::string buffer(1 << 20, '\0');
    while (const size_t size = file.Read(buffer.data(), buffer.size())) {
      copy.file().Write({buffer.data(), size});
    }
    copy.Commit();
    return;
  }
  fs::rename(temporary, destination, error);
  if (error) FailIo("write", destination, error.value());
}

}  // namespace xiyi::hub
