#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "base/json.h"
#include "files/rows/byte_source.h"

// Reading back what a run wrote.
namespace xiyi::rows {

// Worst first. An incomplete row has an error and some of its translation.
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

class WrittenBytes {
 public:
  enum class Match { kSame, kDifferent, kEnded };

  explicit WrittenBytes(const fs::path& path) : bytes_({.path = path}) {}

  bool AtEnd();
  // Valid until the next call; empty at the end.
  std::string_view Take(size_t most);
  Match Expect(std::string_view expected);
  // Appends through the next LF. Returns false if the file ends first.
  bool AppendLine(std::string& out);

 private:
  ByteSource bytes_;
  std::string_view unused_;
};

}  // namespace xiyi::rows
