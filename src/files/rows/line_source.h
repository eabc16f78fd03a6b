#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "files/rows/reader.h"
#include "files/rows/spill_buffer.h"
#include "files/rows/text_source.h"

namespace xiyi::rows {

struct Line {
  struct Facts {
    size_t number = 0;
    size_t size = 0;  // Of the whole line.
    // What ended the line before. A line is returned at its CR, before an LF can be waited for.
    std::string_view break_before;
    bool too_long = false;
    // For a line that is too long: whether it has an odd number of quotes.
    bool odd_quotes = false;
  };

  Facts facts;
  std::string text;  // Without its line break. Only an excerpt if the line is too long.

  bool IsBlank() const;
};

// Lines that end in LF, CRLF or CR, each returned as soon as it has arrived.
class LineSource {
 public:
  explicit LineSource(const InputOptions& options)
      : text_(options), max_line_bytes_(options.max_row_bytes) {}

  bool Next(Line& line);
  bool NextNotBlank(Line& line);

  // Looks ahead: Rewind() goes back to where Mark() was called, Unmark() stays. Constant memory.
  void Mark() { mark_ = cursor_; }
  void Rewind() { cursor_ = *std::exchange(mark_, std::nullopt); }
  void Unmark() { mark_.reset(); }

  // For input that is not read by lines; neither may follow Next(). PeekByte() gives the byte at
  // `offset`, or nothing past the end. TakeBytes() gives what has arrived, as TextSource::Read().
  std::optional<char> PeekByte(size_t offset);
  std::string_view TakeBytes();

  const TextSource& text() const { return text_; }
  std::optional<double> FractionRead() const { return text_.FractionRead(unused_.size()); }

 private:
  bool ReadNew(Line& line);
  bool Fill();
  void Append(std::string_view piece, Line& line) const;

  TextSource text_;
  size_t max_line_bytes_;
  std::string_view unused_;
  std::string peeked_;  // The start of the input, as far as PeekByte() has read.
  size_t lines_read_ = 0;
  std::string_view last_break_;

  SpillBuffer kept_;  // Facts, text size and text of each line read since a mark.
  uint64_t cursor_ = 0;
  std::optional<uint64_t> mark_;
};

}  // namespace xiyi::rows
