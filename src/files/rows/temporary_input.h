#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "base/file.h"
#include "files/rows/reader.h"
#include "files/rows/spill_buffer.h"

namespace xiyi::rows {

// Bytes such as an upload's, as an input that several readers may open, also at once. They lie in
// an unlinked file, which goes when this and those readers have gone.
class TemporaryInput {
 public:
  // `name` is what the user calls the file. Its extension gives the format, and it is never opened.
  explicit TemporaryInput(std::string name, std::string_view bytes = {}) : name_(std::move(name)) {
    Append(bytes);
  }

  void Append(std::string_view bytes) { file_->Write(bytes); }

  InputOptions Options() const {
    return {.path = "/proc/self/fd/" + std::to_string(file_->descriptor()), .name = name_};
  }

 private:
  std::string name_;
  std::unique_ptr<File> file_ = CreateTemporaryFile();
};

}  // namespace xiyi::rows
