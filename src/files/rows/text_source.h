#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "files/rows/byte_source.h"
#include "files/rows/reader.h"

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

}  // namespace xiyi::rows
