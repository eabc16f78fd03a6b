#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"

namespace xiyi::rows {

// A file or standard output that takes each write whole or not at all.
class OutputFile {
 public:
  // An empty `path` is standard output. Refuses the file at `input_path`, where "-" is standard
  // input, and a file that another run is writing. Empties the file unless `resume`.
  OutputFile(const std::string& path, const std::string& input_path, bool resume);

  // After a failure, a regular file is as it was before the call.
  void Append(std::string_view bytes);

  // Drops what follows the first `size` bytes.
  void Truncate(uint64_t size);

 private:
  std::optional<File> file_;
  std::optional<uint64_t> size_;  // Of a regular file that was opened by name.
};

}  // namespace xiyi::rows
