#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"

// Protobuf's wire format, walked in place. The library does not link protobuf, and a walk allocates
// nothing, however many fields there are. What is malformed throws Error(kInvalidArgument).
namespace xiyi::onnx::wire {

enum class Type { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

struct Field {
  bool HasBytes(uint64_t wanted) const { return number == wanted && type == Type::kBytes; }

  uint64_t number = 0;
  Type type = Type::kVarint;
  uint64_t value = 0;        // Of a varint.
  std::string_view bytes{};  // Of the other types.
  std::string_view whole{};  // With its tag.
};

[[noreturn]] inline void FailMalformed() { Invalid("the protobuf message cannot be parsed"); }

inline uint64_t TakeVarint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  FailMalformed();
}

template <typename Visit>
void ForEachField(std::string_view message, const Visit& visit) {
  while (!message.empty()) {
    const std::string_view start = message;
    const uint64_t tag = TakeVarint(message);
    Field field{static_cast<uint32_t>(tag) >> 3, static_cast<Type>(tag & 7)};
    uint64_t size = 0;
    if (field.type == Type::kVarint) {
      field.value = TakeVarint(message);
    } else if (field.type == Type::kBytes) {
      size = TakeVarint(message);
    } else if (field.type == Type::kFixed32 || field.type == Type::kFixed64) {
      size = field.type == Type::kFixed32 ? 4 : 8;
    } else {
      FailMalformed();
    }
    if (size > message.size()) FailMalformed();
    field.bytes = message.substr(0, size);
    message.remove_prefix(size);
    field.whole = start.substr(0, start.size() - message.size());
    visit(field);
  }
}

// For each string or message with this number.
template <typename Visit>
void ForEach(std::string_view message, uint64_t number, const Visit& visit) {
  ForEachField(message, [&](const Field& field) {
    if (field.HasBytes(number)) visit(field.bytes);
  });
}

// For each whole number of a repeated field, packed or not.
template <typename Visit>
void ForEachInteger(std::string_view message, uint64_t number, const Visit& visit) {
  ForEachField(message, [&](Field field) {
    if (field.number == number && field.type == Type::kVarint) visit(field.value);
    while (field.HasBytes(number) && !field.bytes.empty()) visit(TakeVarint(field.bytes));
  });
}

// Empty if there is none.
inline std::string_view Find(std::string_view message, uint64_t number) {
  std::string_view last;
  ForEach(message, number, [&](std::string_view bytes) { last = bytes; });
  return last;
}

inline std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

inline std::string Number(uint64_t number, uint64_t value) {
  return Varint(number << 3) + Varint(value);
}

inline std::string Bytes(uint64_t number, std::string_view bytes) {
  return (Varint(number << 3 | 2) + Varint(bytes.size())).append(bytes);
}

}  // namespace xiyi::onnx::wire
