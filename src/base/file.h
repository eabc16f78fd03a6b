#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

// Files, with failures thrown as Error(kIo) that name the path and the system's reason.
namespace xiyi {

namespace fs = std::filesystem;

[[noreturn]] void FailIo(std::string_view action, const fs::path& path, int error_number);

void CreateDirectories(const fs::path& path);

// Also reads pipes. Refuses more than `max_size` bytes with Error(kLimitExceeded).
std::string ReadFile(const fs::path& path, size_t max_size);

class File {
 public:
  // `flags` are those of open(2).
  File(fs::path path, int flags);
  ~File();

  File(const File&) = delete;
  File& operator=(const File&) = delete;

  int descriptor() const { return descriptor_; }
  const fs::path& path() const { return path_; }
  uint64_t Size() const;

  // Returns 0 at the end of the file.
  size_t Read(char* buffer, size_t capacity) const;
  // Fills all of `buffer`, and leaves the position alone.
  void ReadAt(uint64_t offset, std::span<char> buffer) const;
  void Write(std::string_view bytes) const;
  void Truncate(uint64_t size) const;
  void Sync() const;

 private:
  fs::path path_;
  int descriptor_;
};

// A whole file, mapped read-only. Copies share the mapping. It is for xiyi's own files alone: a
// write in place would change the bytes, and a truncation would end the process with SIGBUS.
class MappedFile {
 public:
  explicit MappedFile(const fs::path& path);

  std::string_view bytes() const { return {mapping_.get(), size_}; }
  const fs::path& path() const { return file_->path(); }

  // Asks the kernel to read uncached parts as huge pages, where the file system supports that.
  void PreferHugePages() const;
  // Takes its pages out of the process's resident memory, until they are read again.
  void Evict() const;

  // Copies `part` of bytes() with pread. For a few scattered rows of a large table this is faster
  // than a page fault, which would also keep 64 KiB of neighbouring pages resident.
  void Copy(std::string_view part, void* destination) const;

 private:
  std::shared_ptr<const File> file_;
  std::shared_ptr<const char> mapping_;
  size_t size_ = 0;
};

// Writes `path` so that readers see the old file or the whole new one. The temporary file has a
// fixed name, so that a crash leaves one at most: hold a FileLock on `path` meanwhile.
class AtomicFile {
 public:
  explicit AtomicFile(const fs::path& path);
  ~AtomicFile();

  const File& file() const { return file_; }
  void Commit();

 private:
  fs::path destination_;
  File file_;
};

// Waits for, then holds, the exclusive right to create `path`, among threads and processes. The
// system releases it if its holder dies, and a child process never inherits it.
class FileLock {
 public:
  explicit FileLock(const fs::path& path);
  ~FileLock();

  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
};

}  // namespace xiyi
