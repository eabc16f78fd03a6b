#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "base/text/unicode.h"

// Where a JSON text has its strings.
namespace xiyi::formats::json {

struct Node {
  enum class Type : uint8_t { kString, kObject, kArray, kNumber };
  static constexpr uint32_t kNoKey = UINT32_MAX;

  uint32_t key = kNoKey;  // The offset of its opening quote.
  uint32_t value = 0;     // The same, of a string.
  uint32_t next = 0;      // The index after its last descendant.
  Type type = Type::kString;
};

// The strings, objects and arrays, and the numbers that have a key, each before its descendants.
// Throws Error(kInvalidArgument) with the line, or Error(kLimitExceeded) past kMaxJsonDepth.
std::deque<Node> Outline(std::string_view source);

// The string whose opening quote is at `offset`, with its quotes.
text::Span LiteralAt(std::string_view source, size_t offset);

std::string Decoded(std::string_view literal);

}  // namespace xiyi::formats::json
