#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"

namespace xiyi::rows {

// An empty file in the temporary folder, already unlinked, so that nothing outlives the process.
inline std::unique_ptr<File> CreateTemporaryFile() {
  const char* variable = std::getenv("TMPDIR");
  const fs::path folder = variable != nullptr && *variable != '\0' ? variable : "/tmp";
  std::string path = folder / "xiyi-XXXXXX";
  const int descriptor = mkstemp(path.data());
  if (descriptor < 0) FailIo("create a temporary file (see TMPDIR) in", folder, errno);
  close(descriptor);
  auto file = std::make_unique<File>(path, O_RDWR | O_NOFOLLOW);
  unlink(path.c_str());
  return file;
}

// Bytes that are appended and read back anywhere, in constant memory: past a megabyte they go to a
// temporary file.
class SpillBuffer {
 public:
  uint64_t size() const { return spilled_ + tail_.size(); }

  void Append(std::string_view bytes) {
    tail_ += bytes;
    if (tail_.size() < kTailBytes) return;
    if (!file_) {
      file_ = CreateTemporaryFile();
      cache_.resize(kCachedPages);
    }
    const size_t whole_pages = tail_.size() - tail_.size() % kPageBytes;
    file_->Write(std::string_view(tail_).substr(0, whole_pages));
    spilled_ += whole_pages;
    tail_.erase(0, whole_pages);
  }

  void Read(uint64_t offset, size_t size, char* out) {
    while (size > 0 && offset < spilled_) {
      const size_t copied = CachedPage(offset / kPageBytes).copy(out, size, offset % kPageBytes);
      offset += copied;
      out += copied;
      size -= copied;
    }
    if (size > 0) tail_.copy(out, size, offset - spilled_);
  }

  void Clear() {
    file_.reset();
    spilled_ = 0;
    tail_.clear();
    cache_.clear();
  }

  template <typename Plain>
  void AppendValue(const Plain& value) {
    Append({reinterpret_cast<const char*>(&value), sizeof value});
  }

  template <typename Plain>
  Plain ReadValue(uint64_t offset) {
    Plain value;
    Read(offset, sizeof value, reinterpret_cast<char*>(&value));
    return value;
  }

 private:
  static constexpr size_t kPageBytes = 4096;
  static constexpr size_t kCachedPages = 256;
  static constexpr size_t kTailBytes = 1 << 20;

  struct Page {
    uint64_t number = 0;
    std::string bytes;
  };

  std::string_view CachedPage(uint64_t number) {
    Page& page = cache_[number % kCachedPages];
    if (page.bytes.empty() || page.number != number) {
      page.number = number;
      page.bytes.resize(kPageBytes);
      const ssize_t size =
          TEMP_FAILURE_RETRY(pread(file_->descriptor(), page.bytes.data(), kPageBytes,
                                   static_cast<off_t>(number * kPageBytes)));
      if (size != kPageBytes) FailIo("read", file_->path(), size < 0 ? errno : EIO);
    }
    return page.bytes;
  }

  std::unique_ptr<File> file_;
  uint64_t spilled_ = 0;  // Whole pages only, so a cached page never goes stale.
  std::string tail_;
  std::vector<Page> cache_;
};

}  // namespace xiyi::rows
