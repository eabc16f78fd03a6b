#include "files/rows/xlsx/archive.h"

#include <zip.h>

#include <algorithm>

#include "files/rows/byte_source.h"
#include "files/rows/messages.h"
#include "files/rows/spill_buffer.h"
#include "xiyi/error.h"

namespace xiyi::rows::xlsx {
namespace {

[[noreturn]] void FailTooLarge(const std::string& name, uint64_t allowed_bytes) {
  throw Error(ErrorCode::kLimitExceeded,
              name + " unpacks to more than the limit of " + std::to_string(allowed_bytes) +
                  " bytes for a workbook of its size; save the sheet as CSV");
}

// Letter case does not count in the names of parts, and some Windows programs write \ for /.
std::string KeyOf(std::string name) {
  for (char& byte : name) {
    if (byte == '\\') byte = '/';
    if (byte >= 'A' && byte <= 'Z') byte = static_cast<char>(byte - 'A' + 'a');
  }
  return fs::path(name).lexically_normal().relative_path();
}

}  // namespace

Archive::Archive(const InputOptions& options) : name_(options.Name()), zip_(nullptr, zip_discard) {
  ByteSource bytes(options);
  std::unique_ptr<File> copy;
  if (!bytes.is_regular_file()) {
    copy = CreateTemporaryFile();
    for (auto piece = bytes.Read(); !piece.empty(); piece = bytes.Read()) copy->Write(piece);
  }
  const int descriptor = fcntl(copy ? copy->descriptor() : bytes.descriptor(), F_DUPFD_CLOEXEC, 0);
  if (descriptor < 0) FailIo("read", name_, errno);
  const uint64_t size = std::max<off_t>(0, lseek(descriptor, 0, SEEK_END));
  allowed_bytes_ = std::max(kUnpackedBytesAlwaysAllowed, kMaxUnpackedRatio * size);

  lseek(descriptor, 0, SEEK_SET);
  zip_.reset(zip_fdopen(descriptor, 0, nullptr));  // Owns the descriptor if it succeeds.
  if (!zip_) {
    close(descriptor);
    throw Error(ErrorCode::kInvalidArgument,
                name_ +
                    " is not an xlsx workbook: it is cut short, has a password, or is an .xls or "
                    "text file under another name; save it again as .xlsx, or pass --input-format");
  }
  const auto count = static_cast<uint64_t>(zip_get_num_entries(zip_.get(), 0));
  for (uint64_t index = 0; index < count; ++index) {
    if (const char* part = zip_get_name(zip_.get(), index, 0)) {
      indexes_.emplace(KeyOf(part), index);
    }
  }
}

bool Archive::Has(const std::string& part) const { return indexes_.contains(KeyOf(part)); }

void Archive::FailDamaged(std::string_view cause) const {
  throw Error(ErrorCode::kInvalidArgument,
              (name_ + " is damaged or not an xlsx workbook: ").append(cause));
}

Archive::Part::Part(Archive& archive, const std::string& name)
    : archive_(archive), name_(name), file_(nullptr, zip_fclose) {
  zip* const whole = archive.zip_.get();
  const auto found = archive.indexes_.find(KeyOf(name));
  if (found == archive.indexes_.end()) FailDamaged("it is missing");
  zip_stat_t status;
  if (zip_stat_index(whole, found->second, 0, &status) != 0) FailDamaged(zip_strerror(whole));
  size_ = status.size;
  if (size_ > archive.allowed_bytes_) FailTooLarge(archive.name_, archive.allowed_bytes_);
  file_.reset(zip_fopen_index(whole, status.index, 0));
  if (!file_) FailDamaged(zip_strerror(whole));
}

size_t Archive::Part::Read(char* buffer, size_t capacity) {
  const zip_int64_t size = zip_fread(file_.get(), buffer, capacity);
  if (size < 0) FailDamaged(zip_file_strerror(file_.get()));
  bytes_read_ += size;
  // Declared sizes may lie, and parts may share their packed bytes.
  archive_.unpacked_bytes_ += size;
  if (archive_.unpacked_bytes_ > archive_.allowed_bytes_) {
    FailTooLarge(archive_.name_, archive_.allowed_bytes_);
  }
  return size;
}

double Archive::Part::FractionRead() const {
  return bytes_read_ >= size_ ? 1 : static_cast<double>(bytes_read_) / static_cast<double>(size_);
}

void Archive::Part::FailDamaged(std::string_view cause) const {
  archive_.FailDamaged((Quoted(name_) + ": ").append(cause));
}

}  // namespace xiyi::rows::xlsx
