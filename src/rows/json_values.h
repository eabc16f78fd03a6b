#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "rows/line_source.h"

namespace xiyi::rows {

// Cuts JSON into rows as it arrives: the elements of arrays, and values that stand in none. It does
// not parse them, so a bad row harms no other as long as the start of the next can be told.
class JsonValues {
 public:
  JsonValues(LineSource& source, size_t max_bytes) : source_(source), max_bytes_(max_bytes) {}

  // Gives a value as if it were a line, with the number of the line that it starts on.
  bool Next(Line& value);

  // Whether Next() met the end of the input between the elements of an array. True only once.
  bool TakeCutShort();
  size_t line() const { return line_; }

  std::optional<double> FractionRead() const { return source_.text().FractionRead(unused_.size()); }

 private:
  bool Fill();
  char Take();
  bool FindStart();

  LineSource& source_;
  size_t max_bytes_;
  std::string_view unused_;
  size_t line_ = 1;
  bool after_return_ = false;
  bool in_array_ = false;
};

// `json` with `nan` for each of Python's NaN, and null for its Infinity and -Infinity.
std::string WithoutNonFinite(std::string_view json, std::string_view nan);

}  // namespace xiyi::rows
