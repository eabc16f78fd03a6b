#include "files/workbook/scratch.h"

#include <algorithm>

namespace xiyi::workbook {
namespace {

thread_local Scratch* scratch_in_use = nullptr;

}  // namespace

Scratch::InUse::InUse(Scratch& scratch) { scratch_in_use = &scratch; }
Scratch::InUse::~InUse() { scratch_in_use = nullptr; }

Scratch::~Scratch() {
  while (!streams_.empty()) std::fclose(streams_.front().file);
}

FILE* Scratch::Open() noexcept try {
  Stream& stream = streams_.emplace_back(this);
  FILE* file = stream.file = fopencookie(&stream, "w+", {Read, Write, Seek, Close});
  if (file == nullptr) streams_.pop_back();
  return file;
} catch (...) {
  return nullptr;
}

void Scratch::Check() const {
  if (failure_) std::rethrow_exception(failure_);
}

ssize_t Scratch::Read(void* cookie, char* out, size_t size) noexcept {
  Stream& stream = *static_cast<Stream*>(cookie);
  if (stream.owner->failure_) return -1;
  try {
    size = std::min<uint64_t>(size, stream.bytes.size() - stream.position);
    stream.bytes.Read(stream.position, size, out);
    stream.position += size;
    return static_cast<ssize_t>(size);
  } catch (...) {
    stream.owner->failure_ = std::current_exception();
    return -1;
  }
}

ssize_t Scratch::Write(void* cookie, const char* bytes, size_t size) noexcept {
  Stream& stream = *static_cast<Stream*>(cookie);
  if (stream.owner->failure_) return 0;
  try {
    stream.bytes.Append({bytes, size});
    stream.position = stream.bytes.size();
    stream.owner->bytes_written_ += size;
    return static_cast<ssize_t>(size);
  } catch (...) {
    stream.owner->failure_ = std::current_exception();
    return 0;
  }
}

int Scratch::Seek(void* cookie, off64_t* offset, int whence) noexcept {
  Stream& stream = *static_cast<Stream*>(cookie);
  const uint64_t from = whence == SEEK_SET   ? 0
                        : whence == SEEK_CUR ? stream.position
                                             : stream.bytes.size();
  if (from + *offset > stream.bytes.size()) return -1;
  stream.position = from + *offset;
  *offset = static_cast<off64_t>(stream.position);
  return 0;
}

int Scratch::Close(void* cookie) noexcept {
  static_cast<Stream*>(cookie)->owner->streams_.remove_if(
      [cookie](const Stream& stream) { return &stream == cookie; });
  return 0;
}

}  // namespace xiyi::workbook

// libxlsxwriter opens every temporary file with this.
// NOLINTNEXTLINE(readability-identifier-naming,misc-use-internal-linkage)
extern "C" FILE* tmpfileplus(const char* /*folder*/, const char* /*prefix*/, char** /*path*/,
                             int /*keep*/) {
  using xiyi::workbook::scratch_in_use;
  return scratch_in_use != nullptr ? scratch_in_use->Open() : nullptr;
}
