#include "service/output_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <functional>
#include <ranges>

#include "base/error.h"
#include "files/rows/output_file.h"

namespace xiyi::service {
namespace {

using Content = OutputFolder::Content;
using Placed = FolderEntry::Outcome;

constexpr std::string_view kRecordStart = "xiyi-record 1 ";
constexpr size_t kHashDigits = 32;
constexpr size_t kMostRecordBytes = size_t{1} << 30;
constexpr std::array<std::pair<char, std::string_view>, 3> kPathEscapes = {
    {{'%', "%25"}, {'\r', "%0D"}, {'\n', "%0A"}}};

// A file that is copied may be larger than memory.
void ForEachPiece(const Content& content, const std::function<void(std::string_view)>& take) {
  if (content.bytes) return take(*content.bytes);
  const File file(content.source, O_RDONLY);
  std::array<char, 1 << 16> buffer;
  while (const size_t size = file.Read(buffer.data(), buffer.size())) take({buffer.data(), size});
}

std::string HashOf(const Content& content) {
  XXH3_state_t state;
  XXH3_128bits_reset(&state);
  ForEachPiece(content, [&](std::string_view piece) {
    XXH3_128bits_update(&state, piece.data(), piece.size());
  });
  const XXH128_hash_t hash = XXH3_128bits_digest(&state);
  return Formatted("{:016x}{:016x}", hash.high64, hash.low64);
}

// It begins with its line end, so one that an interruption cut short spoils no later one.
std::string RecordLine(std::string_view hash, bool complete, std::string_view path) {
  std::string line = Formatted("\n{} {} ", hash, complete ? "complete" : "incomplete");
  for (const char& byte : path) {
    const auto* escape =
        std::ranges::find(kPathEscapes, byte, [](auto pair) { return pair.first; });
    line += escape == kPathEscapes.end() ? std::string_view(&byte, 1) : escape->second;
  }
  return line;
}

std::string UnescapedPath(std::string_view escaped) {
  std::string path;
  while (!escaped.empty()) {
    const auto* escape = std::ranges::find_if(
        kPathEscapes, [&](const auto& pair) { return escaped.starts_with(pair.second); });
    path += escape == kPathEscapes.end() ? escaped.front() : escape->first;
    escaped.remove_prefix(escape == kPathEscapes.end() ? 1 : escape->second.size());
  }
  return path;
}

std::string ReadRecord(const fs::path& folder) {
  std::error_code ignored;
  const fs::path record = folder / kFolderRecord;
  return fs::exists(record, ignored) ? ReadFile(record, kMostRecordBytes) : "";
}

// No more than the source's or than the umask allows, but the owner may always edit it.
void GivePermissions(const fs::path& source, const File& file) {
  struct stat wanted{};
  struct stat allowed{};
  if (stat(source.c_str(), &wanted) != 0 || fstat(file.descriptor(), &allowed) != 0) return;
  const mode_t executable = (allowed.st_mode & (S_IRUSR | S_IRGRP | S_IROTH)) >> 2;
  fchmod(file.descriptor(),
         (wanted.st_mode & (allowed.st_mode | executable) & ACCESSPERMS) | S_IRUSR | S_IWUSR);
}

// Readers see the old file or the whole new one. AtomicFile's temporary name might be a user's.
void WriteWhole(const fs::path& file, const Content& content) {
  const fs::path partial = file.parent_path() / kPartialFile;
  unlink(partial.c_str());
  try {
    const File made(partial, O_WRONLY | O_CREAT | O_EXCL);
    if (access(file.c_str(), F_OK) == 0) {
      rows::CopyPermissions(file, made);
    } else {
      GivePermissions(content.source, made);
    }
    ForEachPiece(content, [&](std::string_view piece) { made.Write(piece); });
    made.Sync();
    if (rename(partial.c_str(), file.c_str()) != 0) FailIo("write", file, errno);
  } catch (...) {
    unlink(partial.c_str());
    throw;
  }
}

// Returns whether it is there afterwards.
bool CreateFolderLike(const fs::path& source, const fs::path& folder) {
  struct stat status{};
  const mode_t mode = stat(source.c_str(), &status) == 0 ? status.st_mode & ACCESSPERMS : 0;
  return mkdir(folder.c_str(), mode | S_IRWXU) == 0 || errno == EEXIST;
}

}  // namespace

void OutputFolder::Check(const fs::path& folder, std::string_view target) {
  const std::string lines = ReadRecord(folder);
  if (lines.empty()) return;
  if (!lines.starts_with(kRecordStart)) {
    Invalid("{} is not a record that this version of xiyi reads; move it away",
            (folder / kFolderRecord).string());
  }
  const size_t end = lines.find_first_of("\r\n");
  const std::string earlier = lines.substr(0, end).substr(kRecordStart.size());
  // One without files has nothing to lose.
  if (earlier == target || end == lines.npos) return;
  Invalid("{} holds a translation into {}; choose another output folder for {}", folder.string(),
          earlier, target);
}

OutputFolder::OutputFolder(const FolderPair& folders, std::string_view target)
    : folders_(folders), header_(Formatted("{}{}", kRecordStart, target)) {
  const fs::path& root = folders.output();
  CreateDirectories(root.parent_path());
  if (!CreateFolderLike(folders.input(), root)) FailIo("create the folder", root, errno);
  lock_.emplace(root, O_RDONLY | O_DIRECTORY);
  // Some file systems have no locks, which is no reason to stop.
  if (flock(lock_->descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    Fail(ErrorCode::kIo, "cannot write {}: another run is writing it", root.string());
  }
  Check(root, target);
  Load(ReadRecord(root));
  record_.emplace(root / kFolderRecord, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW);
  if (!written_.empty()) return;
  record_->Truncate(0);
  record_->Write(header_);
}

void OutputFolder::Load(std::string_view lines) {
  for (const auto piece : std::views::split(lines, '\n')) {
    std::string_view line(piece.begin(), piece.end());
    if (line.ends_with('\r')) line.remove_suffix(1);  // Git may have added it.
    // The file of a damaged line only counts as somebody else's.
    const size_t space = line.find(' ', kHashDigits + 1);
    if (line.find(' ') != kHashDigits || space == line.npos) continue;
    written_[UnescapedPath(line.substr(space + 1))].push_back(
        {std::string(line.substr(0, kHashDigits)),
         !line.substr(kHashDigits).starts_with(" incomplete")});
  }
}

void OutputFolder::CreateFolder(const std::string& path) const {
  std::error_code ignored;
  const fs::path folder = folders_.output() / path;
  if (folders_.InInput(fs::weakly_canonical(folder, ignored))) return;
  CreateFolderLike(folders_.input() / path, folder);
}

std::optional<OutputFolder::Present> OutputFolder::Look(const std::string& path) const {
  const fs::path file = folders_.output() / path;
  struct stat status{};
  if (lstat(file.c_str(), &status) != 0) {
    if (errno != ENOENT) FailIo("write", file, errno);
    return std::nullopt;
  }
  std::error_code ignored;
  return Present{fs::is_regular_file(file, ignored) ? HashOf({file}) : "", S_ISLNK(status.st_mode)};
}

const OutputFolder::Version* OutputFolder::Known(const std::string& path,
                                                 const Present& present) const {
  const auto versions = written_.find(path);
  if (present.is_link || versions == written_.end()) return nullptr;
  for (const Version& version : std::views::reverse(versions->second)) {
    if (version.hash == present.hash) return &version;
  }
  return nullptr;
}

bool OutputFolder::IsLatest(const std::string& path, const Version& version) const {
  const auto versions = written_.find(path);
  return versions != written_.end() && versions->second.back() == version;
}

void OutputFolder::Record(const std::string& path, const Version& version) {
  if (IsLatest(path, version)) return;
  record_->Write(RecordLine(version.hash, version.complete, path));
  written_[path].push_back(version);
}

Placed OutputFolder::Place(const std::string& path, const Content& content) {
  const fs::path file = folders_.output() / path;
  const Version made{HashOf(content), content.complete};
  const std::optional<Present> present = Look(path);
  const bool up_to_date = present && present->hash == made.hash;
  std::error_code ignored;
  if (folders_.InInput(fs::weakly_canonical(file.parent_path(), ignored) / file.filename())) {
    if (up_to_date) return Placed::kUnchanged;
    Invalid("cannot write {}: it lies in the input folder", file.string());
  }

  if (present && !up_to_date) {
    const Version* own = Known(path, *present);
    // A person may have taken what was written beside it.
    if (own == nullptr) own = Known(path + kBesideSuffix, *present);
    // An edit stands while there is nothing new to offer.
    if (own == nullptr && IsLatest(path, made)) {
      RemoveBeside(path);
      return Placed::kUnchanged;
    }
    if (own == nullptr || (own->complete && !made.complete)) {
      return PlaceBeside(path, content, made);
    }
  }
  Record(path, made);
  if (!up_to_date) WriteWhole(file, content);
  written_[path] = {made};
  RemoveBeside(path);
  return up_to_date ? Placed::kUnchanged : Placed::kTranslated;
}

Placed OutputFolder::PlaceBeside(const std::string& path, const Content& content,
                                 const Version& made) {
  const std::string beside = path + kBesideSuffix;
  const std::optional<Present> present = Look(beside);
  // A person has seen this one and deleted it.
  if (!present && made.complete && IsLatest(beside, made)) return Placed::kUnchanged;
  const bool up_to_date = present && present->hash == made.hash;
  if (present && !up_to_date) {
    const Version* own = Known(beside, *present);
    if (own == nullptr || (own->complete && !made.complete)) {
      Fail(ErrorCode::kIo, "{} is kept, and so is {}, which {}; move one of them away", path,
           beside,
           own == nullptr ? "has been edited too" : "is more complete than the new translation");
    }
  }
  if (!up_to_date) WriteWhole(folders_.output() / beside, content);
  // Afterwards, or an interruption would make it seem deleted.
  Record(beside, made);
  written_[beside] = {made};
  return Placed::kBeside;
}

void OutputFolder::RemoveBeside(const std::string& path) {
  const std::string beside = path + kBesideSuffix;
  if (!written_.contains(beside)) return;
  const std::optional<Present> present = Look(beside);
  if (present && Known(beside, *present) != nullptr) unlink((folders_.output() / beside).c_str());
  written_.erase(beside);
}

std::vector<std::string> OutputFolder::Finish(const FolderListing& listing) {
  const auto is_missing = [](const fs::path& file) {
    std::error_code ignored;
    return fs::symlink_status(file, ignored).type() == fs::file_type::not_found;
  };
  std::vector<std::string> without_source;
  std::string lines = header_;
  for (const auto& [path, versions] : written_) {
    const bool is_beside = path.ends_with(kBesideSuffix);
    const std::string own = is_beside ? fs::path(path).replace_extension().string() : path;
    if (!std::ranges::binary_search(listing.files, own, {}, &ListedFile::path)) {
      if (is_missing(folders_.output() / path)) continue;
      if (is_missing(folders_.input() / own)) without_source.push_back(path);
    }
    for (const auto& [hash, complete] : versions) lines += RecordLine(hash, complete, path);
  }
  if (lines != ReadRecord(folders_.output())) {
    WriteWhole(record_->path(), {record_->path(), lines});
  }
  record_.reset();
  return without_source;
}

}  // namespace xiyi::service
