#include "rows/output_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "xiyi/error.h"

namespace xiyi::rows {
namespace {

// Of the regular file at `path`, or behind `descriptor` if the path is empty.
std::optional<struct stat> RegularFileStatus(const std::string& path, int descriptor) {
  struct stat status{};
  const int result = path.empty() ? fstat(descriptor, &status) : stat(path.c_str(), &status);
  if (result != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return status;
}

bool IsInput(const std::string& path, const std::string& input_path) {
  if (input_path.empty()) return false;
  const auto input = RegularFileStatus(input_path == "-" ? "" : input_path, STDIN_FILENO);
  const auto output = RegularFileStatus(path, STDOUT_FILENO);
  return input && output && input->st_dev == output->st_dev && input->st_ino == output->st_ino;
}

}  // namespace

OutputFile::OutputFile(const std::string& path, const std::string& input_path, bool resume) {
  if (IsInput(path, input_path)) {
    throw Error(ErrorCode::kInvalidArgument, (path.empty() ? "standard output" : path) +
                                                 " is the input file; choose another --output");
  }
  if (!path.empty()) {
    file_.emplace(path, O_WRONLY | O_CREAT | O_APPEND);
    if (RegularFileStatus("", file_->descriptor())) size_ = file_->Size();
  }
  if (!size_) {
    if (!resume) return;
    throw Error(ErrorCode::kInvalidArgument, "--resume needs --output with a regular file");
  }
  // Some file systems have no locks, which is no reason to stop.
  if (flock(file_->descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error(ErrorCode::kIo, "cannot write " + path + ": another run is writing it");
  }
  // A file-size limit must fail the write, not end the process in the middle of a row.
  std::signal(SIGXFSZ, SIG_IGN);
  if (!resume) Truncate(0);
}

void OutputFile::Append(std::string_view bytes) {
  const int descriptor = file_ ? file_->descriptor() : STDOUT_FILENO;
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t size = TEMP_FAILURE_RETRY(write(descriptor, rest.data(), rest.size()));
    if (size < 0) {
      const int error_number = errno;
      if (size_) Truncate(*size_);
      FailIo("write", file_ ? file_->path() : "standard output", error_number);
    }
    rest.remove_prefix(size);
  }
  if (size_) *size_ += bytes.size();
}

void OutputFile::Truncate(uint64_t size) {
  file_->Truncate(size);
  size_ = size;
}

}  // namespace xiyi::rows
