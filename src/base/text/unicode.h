#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// All of xiyi reads text through Decode(), so that offsets agree everywhere, on broken UTF-8 too.
namespace xiyi::text {

inline constexpr char32_t kReplacementCharacter = 0xFFFD;

// A half-open range of bytes.
struct Span {
  size_t begin = 0;
  size_t end = 0;

  size_t size() const { return end - begin; }
  bool empty() const { return begin == end; }
  std::string_view In(std::string_view text) const { return text.substr(begin, size()); }
  auto operator<=>(const Span&) const = default;
};

struct Character {
  char32_t code;
  size_t size;  // In bytes.
  bool valid;
};

// The character at `offset` < text.size(). An ill-formed sequence is one U+FFFD for each maximal
// subpart, as Unicode recommends and as Python's errors="replace" counts.
Character Decode(std::string_view text, size_t offset);

void AppendUtf8(char32_t code, std::string& out);

size_t CountCodePoints(std::string_view text);

// The offset `count` characters after `offset`, or the text's end.
size_t SkipCodePoints(std::string_view text, size_t offset, size_t count);

bool IsValidUtf8(std::string_view text);

// Replaces ill-formed sequences with U+FFFD; code-point offsets stay as they were.
std::string ToValidUtf8(std::string_view text);

// Unicode's White_Space property.
bool IsSpace(char32_t code);

// `span` of `text` without white space at either end.
Span Trim(std::string_view text, Span span);
std::string_view Trim(std::string_view text);

}  // namespace xiyi::text
