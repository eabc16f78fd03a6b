#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "rows/spill_buffer.h"
#include "rows/xlsx/archive.h"

namespace xiyi::rows::xlsx {

// Only the beginning of `text` is kept if it is too long.
struct CellText {
  std::string text;
  bool too_long = false;

  void Append(std::string_view piece, size_t max_bytes);
};

// Replaces each _xHHHH_, the format's spelling of a UTF-16 code unit that XML cannot hold.
void Unescape(std::string& text);

// Follows the elements of a shared or inline string, to tell its text from its phonetic guides.
class RichTextState {
 public:
  void Start(std::string_view name) { Set(name, true); }
  void End(std::string_view name) { Set(name, false); }
  bool InText() const { return in_text_ && !in_guide_; }

 private:
  void Set(std::string_view name, bool inside) {
    if (name == "t") in_text_ = inside;
    if (name == "rPh") in_guide_ = inside;
  }

  bool in_text_ = false;
  bool in_guide_ = false;
};

// The workbook's table of strings, in constant memory.
class SharedStrings {
 public:
  // `part` is empty if the workbook has no table.
  SharedStrings(Archive& archive, const std::string& part, size_t max_bytes);

  std::optional<CellText> Find(uint64_t index);

 private:
  class Loader;

  SpillBuffer entries_;
  SpillBuffer bytes_;
};

}  // namespace xiyi::rows::xlsx
