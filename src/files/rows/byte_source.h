#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"
#include "files/rows/reader.h"

namespace xiyi::rows {

// A file, standard input or given bytes, read as its bytes arrive.
class ByteSource {
 public:
  explicit ByteSource(const InputOptions& options) : name_(options.Name()), given_(options.bytes) {
    if (given_) return;
    if (options.path != "-") file_.emplace(options.path, O_RDONLY);
    struct stat status{};
    if (fstat(descriptor(), &status) != 0) FailIo("read", name_, errno);
    if (S_ISREG(status.st_mode)) size_ = status.st_size;
  }

  int descriptor() const { return file_ ? file_->descriptor() : STDIN_FILENO; }
  bool is_regular_file() const { return size_.has_value(); }

  // Valid until the next call; empty at the end.
  std::string_view Read() {
    if (given_) {
      const std::string_view piece = given_->substr(0, buffer_.size());
      given_->remove_prefix(piece.size());
      return piece;
    }
    if (ended_) return {};  // A terminal would wait for more.
    const ssize_t size = TEMP_FAILURE_RETRY(read(descriptor(), buffer_.data(), buffer_.size()));
    if (size < 0) FailIo("read", name_, errno);
    ended_ = size == 0;
    bytes_read_ += size;
    return {buffer_.data(), static_cast<size_t>(size)};
  }

  std::optional<double> FractionRead() const {
    if (!size_) return std::nullopt;
    return bytes_read_ >= *size_ ? 1
                                 : static_cast<double>(bytes_read_) / static_cast<double>(*size_);
  }

 private:
  std::string name_;
  std::optional<std::string_view> given_;
  std::optional<File> file_;
  std::optional<uint64_t> size_;
  uint64_t bytes_read_ = 0;
  bool ended_ = false;
  std::array<char, 1 << 16> buffer_;
};

}  // namespace xiyi::rows
