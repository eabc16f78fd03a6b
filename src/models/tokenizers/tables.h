#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

#include "base/error.h"

// A compiled tokenizer is a run of arrays that are used in place. Each is its size in bytes as a
// uint64_t, its elements, and zeros up to a multiple of 8.
namespace xiyi::text {

// Part of an array of characters.
struct Slice {
  uint32_t begin = 0;
  uint32_t size = 0;

  std::string_view In(std::span<const char> characters) const {
    return std::string_view(characters.data(), characters.size()).substr(begin, size);
  }
};

inline Slice AppendSlice(std::string_view text, std::string& characters) {
  const Slice slice{static_cast<uint32_t>(characters.size()), static_cast<uint32_t>(text.size())};
  characters += text;
  return slice;
}

template <typename Array>
void AppendArray(const Array& array, std::string& tables) {
  const uint64_t bytes = array.size() * sizeof(array[0]);
  tables.append(reinterpret_cast<const char*>(&bytes), sizeof bytes);
  tables.append(reinterpret_cast<const char*>(array.data()), bytes);
  tables.append(-bytes % 8, '\0');
}

// Takes the first array off `rest`. Throws Error(kModel) unless it has `least` elements.
template <typename Element>
std::span<const Element> TakeArray(std::string_view& rest, size_t least = 0) {
  uint64_t bytes = 0;
  if (rest.size() >= sizeof bytes) std::memcpy(&bytes, rest.data(), sizeof bytes);
  if (rest.size() < sizeof bytes || rest.size() % 8 != 0 || bytes > rest.size() - sizeof bytes ||
      bytes < least * sizeof(Element)) {
    Fail(ErrorCode::kModel, "the tokenizer's tables are damaged");
  }
  const auto* first = reinterpret_cast<const Element*>(rest.data() + sizeof bytes);
  rest.remove_prefix(sizeof bytes + (bytes + 7) / 8 * 8);
  return {first, bytes / sizeof(Element)};
}

inline std::string_view TakeBytes(std::string_view& rest) {
  const std::span<const char> bytes = TakeArray<char>(rest);
  return {bytes.data(), bytes.size()};
}

}  // namespace xiyi::text
