#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"
#include "files/rows/written_rows.h"

namespace xiyi::rows {

// Where a run writes while `output` holds an earlier one's work, and then where the most complete
// of the runs before it is kept. `output` is no link.
std::array<fs::path, 2> FilesBeside(const fs::path& output);

// And the owner, where that is allowed.
void CopyPermissions(const fs::path& from, const File& to);

// A user's output. It takes each write whole or not at all, and what the file held before stays
// until Finish() has something at least as complete. Pipes, devices and open descriptors such as
// /dev/stdout are only appended to.
class OutputFile {
 public:
  // Gets the file beside the output when writing begins there, and an empty path when it is gone.
  using OnBeside = std::function<void(const fs::path& beside)>;

  // An empty `path` is standard output. Refuses a file that another run is writing.
  explicit OutputFile(const std::string& path, OnBeside on_beside = {});
  // Without Finish(), removes what it created and left empty.
  ~OutputFile();

  // With links followed. Empty unless it is a regular file.
  const fs::path& path() const { return path_; }
  // That, or the file beside it.
  const fs::path& written_path() const { return beside_ ? beside_->path() : path_; }

  // Call one of these before Append(). Begin() writes beside an output that is not empty.
  void Begin();
  void BeginBeside();
  // `file` is path() or one beside it. Drops what follows its first `size` bytes.
  void Continue(const fs::path& file, uint64_t size);

  // After a failure, a regular file is as it was before the call.
  void Append(std::string_view bytes);

  // Returns whether the output now holds what was written, which `made` counts.
  bool Finish(const RowCounts& made);

  // Removes what was written beside the output.
  void Discard();

 private:
  void OpenBeside(const fs::path& file);
  void Replace();

  OnBeside on_beside_;
  std::optional<File> file_;
  std::optional<File> beside_;
  fs::path path_;
  uint64_t size_ = 0;
  bool created_ = false;
  bool finished_ = false;
};

}  // namespace xiyi::rows
