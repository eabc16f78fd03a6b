#include "cli/rereadable.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"
#include "base/file.h"
#include "rows/byte_source.h"

namespace xiyi::cli {
namespace {

// Puts what `input` holds in a file in memory, which becomes standard input.
void CopyToStandardInput(const rows::InputOptions& input) {
  const int copy = memfd_create("input", 0);
  if (copy < 0) FailIo("keep", input.Name(), errno);
  rows::ByteSource source(input);
  off_t size = 0;
  for (std::string_view bytes; !(bytes = source.Read()).empty(); size += std::ssize(bytes)) {
    if (size + bytes.size() > input.max_row_bytes) {
      Fail(ErrorCode::kLimitExceeded, "{} is longer than {} bytes; save it as a file", input.Name(),
           input.max_row_bytes);
    }
    if (pwrite(copy, bytes.data(), bytes.size(), size) != std::ssize(bytes)) {
      FailIo("keep", input.Name(), errno);
    }
  }
  if (dup2(copy, STDIN_FILENO) < 0) FailIo("keep", input.Name(), errno);
  if (copy != STDIN_FILENO) close(copy);
}

}  // namespace

bool IsStream(const std::string& path) {
  struct stat status{};
  const int result = path == "-" ? fstat(STDIN_FILENO, &status) : stat(path.c_str(), &status);
  return result == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

Rereadable::Rereadable(rows::InputOptions input) : input_(std::move(input)) {
  if (IsStream(input_.path)) {
    CopyToStandardInput(input_);
    input_.path = "-";
  }
  if (input_.path == "-") start_ = lseek(STDIN_FILENO, 0, SEEK_CUR);
}

const rows::InputOptions& Rereadable::Rewound() const {
  if (input_.path == "-" && lseek(STDIN_FILENO, start_, SEEK_SET) < 0) {
    FailIo("read", input_.Name(), errno);
  }
  return input_;
}

}  // namespace xiyi::cli
