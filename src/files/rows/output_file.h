#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "base/file.h"
#include "base/json.h"
#include "files/rows/byte_source.h"

// A user's output file: writing it, and reading back what a run wrote.
namespace xiyi::rows {

// Worst first. An incomplete row has an error and some of its translation, or its other tasks'
// answers.
enum class Outcome { kMissing, kFailed, kIncomplete, kAnswered };

Outcome OutcomeOf(const std::optional<Error>& error);
// Of a row that is read back. `added` is what a run added to the input's row.
Outcome OutcomeOfWritten(const OrderedJson& added);

struct RowCounts {
  size_t answered = 0;
  size_t incomplete = 0;
  size_t failed = 0;

  void Add(Outcome outcome) {
    if (outcome == Outcome::kAnswered) ++answered;
    if (outcome == Outcome::kIncomplete) ++incomplete;
    if (outcome == Outcome::kFailed) ++failed;
  }

  bool IsAsCompleteAs(const RowCounts& other) const {
    return std::tie(answered, incomplete) >= std::tie(other.answered, other.incomplete);
  }
};

// Of JSON Lines or CSV that xiyi wrote. In any other file, a line that is not blank is an answer.
RowCounts CountRows(const fs::path& path);

// Empty unless it is CSV that xiyi wrote.
std::vector<std::string> HeaderOfTable(const fs::path& path);

class WrittenBytes {
 public:
  enum class Match { kSame, kDifferent, kEnded };

  explicit WrittenBytes(const fs::path& path) : bytes_({.path = path}) {}

  bool AtEnd() {
    if (unused_.empty()) unused_ = bytes_.Read();
    return unused_.empty();
  }

  // Valid until the next call; empty at the end.
  std::string_view Take(size_t most) {
    if (AtEnd()) return {};
    const std::string_view piece = unused_.substr(0, most);
    unused_.remove_prefix(piece.size());
    return piece;
  }

  Match Expect(std::string_view expected) {
    while (!expected.empty()) {
      const std::string_view piece = Take(expected.size());
      if (piece.empty()) return Match::kEnded;
      if (!expected.starts_with(piece)) return Match::kDifferent;
      expected.remove_prefix(piece.size());
    }
    return Match::kSame;
  }

  // Appends through the next LF. Returns false if the file ends first.
  bool AppendLine(std::string& out) {
    while (!AtEnd()) {
      const size_t end = unused_.find('\n');
      out += Take(end == std::string_view::npos ? end : end + 1);
      if (end != std::string_view::npos) return true;
    }
    return false;
  }

 private:
  ByteSource bytes_;
  std::string_view unused_;
};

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
