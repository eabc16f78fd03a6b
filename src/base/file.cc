#include "base/file.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <map>
#include <system_error>

#include "base/error.h"
#include "base/mutex.h"

namespace xiyi {
namespace {

fs::path Sibling(fs::path path, std::string_view suffix) {
  CreateDirectories(path.parent_path());
  return path += suffix;
}

// An flock lasts until every copy of its descriptor is closed, and a forked child does not have the
// thread that would close its copy. So all lock files are registered here, and the child closes
// them right after the fork.
class LockFiles {
 public:
  const File& Open(const FileLock* lock, const fs::path& path) {
    const MutexLock guard(mutex_);
    return files_.try_emplace(lock, path, O_RDWR | O_CREAT).first->second;
  }

  void Close(const FileLock* lock) {
    const MutexLock guard(mutex_);
    files_.erase(lock);
  }

  static LockFiles& All() {
    // Never destroyed, since other threads may hold locks while the process exits.
    static LockFiles& all = *new LockFiles;
    return all;
  }

 private:
  LockFiles() { pthread_atfork(BeforeFork, AfterForkInParent, AfterForkInChild); }

  // The mutex is held across the fork, which the analysis cannot follow.
  static void BeforeFork() XIYI_ANNOTATE(no_thread_safety_analysis) { All().mutex_.Lock(); }
  static void AfterForkInParent() XIYI_ANNOTATE(no_thread_safety_analysis) {
    All().mutex_.Unlock();
  }
  static void AfterForkInChild() XIYI_ANNOTATE(no_thread_safety_analysis) {
    All().files_.clear();
    All().mutex_.Unlock();
  }

  Mutex mutex_;
  std::map<const FileLock*, File> files_ XIYI_GUARDED_BY(mutex_);
};

// Constructed at start-up, so that a fork cannot interrupt the construction.
[[maybe_unused]] const LockFiles& kLockFiles = LockFiles::All();

}  // namespace

void FailIo(std::string_view action, const fs::path& path, int error_number) {
  Fail(ErrorCode::kIo, "cannot {} {}: {}", action, path.string(),
       std::generic_category().message(error_number));
}

void CreateDirectories(const fs::path& path) {
  std::error_code error;
  if (!path.empty()) fs::create_directories(path, error);
  if (error) FailIo("create the folder", path, error.value());
}

std::string ReadFile(const fs::path& path, size_t max_size) {
  const File file(path, O_RDONLY);
  std::string bytes;
  bytes.reserve(std::min<uint64_t>(file.Size(), max_size));  // A pipe's size is 0.
  std::array<char, 1 << 16> buffer;
  while (const size_t size = file.Read(buffer.data(), buffer.size())) {
    if (bytes.size() + size > max_size) {
      Fail(ErrorCode::kLimitExceeded, "{} is larger than the limit of {} bytes", path.string(),
           max_size);
    }
    bytes.append(buffer.data(), size);
  }
  return bytes;
}

File::File(fs::path path, int flags)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) FailIo((flags & O_CREAT) != 0 ? "write" : "read", path_, errno);
}

File::~File() { close(descriptor_); }

uint64_t File::Size() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) FailIo("read", path_, errno);
  if (S_ISDIR(status.st_mode)) FailIo("read", path_, EISDIR);
  return status.st_size;
}

size_t File::Read(char* buffer, size_t capacity) const {
  const ssize_t size = TEMP_FAILURE_RETRY(read(descriptor_, buffer, capacity));
  if (size < 0) FailIo("read", path_, errno);
  return size;
}

void File::ReadAt(uint64_t offset, std::span<char> buffer) const {
  while (!buffer.empty()) {
    const ssize_t size = TEMP_FAILURE_RETRY(
        pread(descriptor_, buffer.data(), buffer.size(), static_cast<off_t>(offset)));
    if (size < 0) FailIo("read", path_, errno);
    if (size == 0) Fail(ErrorCode::kIo, "{} changed while it was read", path_.string());
    buffer = buffer.subspan(size);
    offset += size;
  }
}

void File::Write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t size = TEMP_FAILURE_RETRY(write(descriptor_, bytes.data(), bytes.size()));
    if (size < 0) FailIo("write", path_, errno);
    bytes.remove_prefix(size);
  }
}

void File::Truncate(uint64_t size) const {
  if (ftruncate(descriptor_, static_cast<off_t>(size)) != 0) FailIo("write", path_, errno);
}

void File::Sync() const {
  if (fsync(descriptor_) != 0) FailIo("write", path_, errno);
}

MappedFile::MappedFile(const fs::path& path)
    : file_(std::make_shared<const File>(path, O_RDONLY)), size_(file_->Size()) {
  if (size_ == 0) return;
  void* address = mmap(nullptr, size_, PROT_READ, MAP_SHARED, file_->descriptor(), 0);
  if (address == MAP_FAILED) FailIo("map", path, errno);
  mapping_.reset(static_cast<const char*>(address),
                 [address, size = size_](const char* /*start*/) { munmap(address, size); });
}

void MappedFile::PreferHugePages() const {
  madvise(const_cast<char*>(mapping_.get()), size_, MADV_HUGEPAGE);
}

void MappedFile::Evict() const { madvise(const_cast<char*>(mapping_.get()), size_, MADV_DONTNEED); }

void MappedFile::Copy(std::string_view part, void* destination) const {
  file_->ReadAt(part.begin() - bytes().begin(), {static_cast<char*>(destination), part.size()});
}

AtomicFile::AtomicFile(const fs::path& path)
    : destination_(path), file_(Sibling(path, ".partial"), O_WRONLY | O_CREAT | O_TRUNC) {}

AtomicFile::~AtomicFile() { unlink(file_.path().c_str()); }

void AtomicFile::Commit() {
  file_.Sync();
  if (rename(file_.path().c_str(), destination_.c_str()) != 0) FailIo("write", destination_, errno);
}

FileLock::FileLock(const fs::path& path) {
  const fs::path name = Sibling(path, ".lock");
  if (TEMP_FAILURE_RETRY(flock(LockFiles::All().Open(this, name).descriptor(), LOCK_EX)) != 0) {
    const int error_number = errno;
    LockFiles::All().Close(this);
    FailIo("lock", name, error_number);
  }
}

FileLock::~FileLock() { LockFiles::All().Close(this); }

}  // namespace xiyi
