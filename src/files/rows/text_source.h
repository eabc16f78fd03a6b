#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "files/rows/byte_source.h"
#include "files/rows/names.h"
#include "files/rows/reader.h"
#include "files/rows/spill_buffer.h"

namespace xiyi::rows {

enum class Damage {
  kNone,
  kStray,   // A few bad bytes in text that is otherwise good.
  kMostly,  // Another encoding, or not text.
};

Damage MeasureDamage(std::string_view utf8);

// The input as UTF-8, without its byte-order mark. UTF-8 input is passed on unchecked, and what
// another encoding cannot decode becomes an invalid byte, so MeasureDamage() serves for both.
class TextSource {
 public:
  explicit TextSource(const InputOptions& options);
  ~TextSource();

  // What has arrived, valid until the next call; empty at the end.
  std::string_view Read();

  const std::string& encoding() const { return encoding_; }
  // Whether the input begins with a byte-order mark.
  bool marked() const { return marked_; }

  // Of the file, given that the caller has yet to use `unused` bytes of the last Read().
  std::optional<double> FractionRead(size_t unused = 0) const;

  // The predicate of a message, such as "is not valid UTF-8 …", with advice on --encoding.
  std::string Describe(Damage damage) const;

  // Sets `error` or adds to `warning`, as the damage to `row` deserves.
  void Check(std::string_view row, std::string& error, std::string& warning) const;

 private:
  class Converter;

  ByteSource bytes_;
  std::string encoding_ = "UTF-8";
  std::unique_ptr<Converter> converter_;
  std::string start_;  // Read to look for a byte-order mark.
  bool marked_ = false;
  bool start_used_ = false;
  size_t last_size_ = 0;
  double fraction_before_last_ = 0;
};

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

  bool IsBlank() const { return !facts.too_long && rows::IsBlank(text); }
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
  // All that had arrived when PeekByte() last read.
  std::string_view peeked() const { return peeked_; }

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
