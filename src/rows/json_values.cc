#include "rows/json_values.h"

#include <utility>

#include "rows/messages.h"

namespace xiyi::rows {
namespace {

bool IsJsonSpace(char byte) { return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n'; }

// Follows JSON a byte at a time. No string holds a line end, so one ends a string left open.
class StringState {
 public:
  // Whether `byte` is part of a string, quotes included.
  bool Pass(char byte) {
    if (byte == '\n' || byte == '\r') return inside_ = escaped_ = false;
    if (std::exchange(escaped_, false)) return true;
    if (byte == '"') inside_ = !inside_;
    escaped_ = inside_ && byte == '\\';
    return inside_ || byte == '"';
  }

 private:
  bool inside_ = false;
  bool escaped_ = false;
};

}  // namespace

bool JsonValues::Fill() {
  if (unused_.empty()) unused_ = source_.TakeBytes();
  return !unused_.empty();
}

char JsonValues::Take() {
  const char byte = unused_.front();
  unused_.remove_prefix(1);
  if (byte == '\r' || (byte == '\n' && !after_return_)) ++line_;
  after_return_ = byte == '\r';
  return byte;
}

bool JsonValues::FindStart() {
  for (; Fill(); Take()) {
    const char byte = unused_.front();
    if (byte == (in_array_ ? ']' : '[')) {
      in_array_ = !in_array_;
    } else if (byte != ',' && !IsJsonSpace(byte)) {
      return true;
    }
  }
  return false;
}

bool JsonValues::Next(Line& value) {
  if (!FindStart()) return false;
  value = {};
  value.facts.number = line_;
  const bool object = unused_.front() == '{';
  StringState strings;
  size_t depth = 0;
  char previous = 0;  // White space aside.
  while (Fill()) {
    const char byte = unused_.front();
    const bool quoted = strings.Pass(byte);
    if (!quoted && previous != 0) {
      if (depth == 0 && std::string_view(",]{\r\n").find(byte) != std::string_view::npos) break;
      // Where no value may stand, this is the next row, and the brace before it is missing.
      if (object && depth == 1 && byte == '{' && previous != ':') break;
    }
    Take();
    if (++value.facts.size <= max_bytes_) {
      value.text += byte;
    } else if (!std::exchange(value.facts.too_long, true)) {
      CutToExcerpt(value.text);
    }
    if (!IsJsonSpace(byte)) previous = byte;
    if (quoted) continue;
    if (byte == '{' || byte == '[') ++depth;
    if ((byte == '}' || byte == ']') && depth > 0 && --depth == 0) return true;
  }
  // A value that is itself cut short will say so.
  if (depth > 0 && unused_.empty()) in_array_ = false;
  return true;
}

bool JsonValues::TakeCutShort() { return std::exchange(in_array_, false); }

std::string WithoutNonFinite(std::string_view json, std::string_view nan) {
  std::string plain;
  StringState strings;
  while (!json.empty()) {
    const bool quoted = strings.Pass(json.front());
    size_t size = 0;
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (quoted || !json.starts_with(word)) continue;
      plain += word == "NaN" ? nan : "null";
      size = word.size();
    }
    if (size == 0) plain += json[size++];
    json.remove_prefix(size);
  }
  return plain;
}

}  // namespace xiyi::rows
