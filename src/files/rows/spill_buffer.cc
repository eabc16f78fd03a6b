#include "files/rows/spill_buffer.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

namespace xiyi::rows {
namespace {

constexpr size_t kPageBytes = 4096;
constexpr size_t kCachedPages = 256;
constexpr size_t kTailBytes = 1 << 20;

}  // namespace

std::unique_ptr<File> CreateTemporaryFile() {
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

void SpillBuffer::Append(std::string_view bytes) {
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

void SpillBuffer::Read(uint64_t offset, size_t size, char* out) {
  while (size > 0 && offset < spilled_) {
    const size_t copied = CachedPage(offset / kPageBytes).copy(out, size, offset % kPageBytes);
    offset += copied;
    out += copied;
    size -= copied;
  }
  if (size > 0) tail_.copy(out, size, offset - spilled_);
}

void SpillBuffer::Clear() {
  file_.reset();
  spilled_ = 0;
  tail_.clear();
  cache_.clear();
}

std::string_view SpillBuffer::CachedPage(uint64_t number) {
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

}  // namespace xiyi::rows
