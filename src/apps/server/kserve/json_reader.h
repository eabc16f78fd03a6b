#pragma once

#include <simdjson.h>

#include <string>
#include <string_view>

#include "base/error.h"

// Requests' JSON, read as it is walked and without building a tree. Throws Error(kInvalidArgument).
namespace xiyi::kserve::json {

using Object = simdjson::ondemand::object;
using Value = simdjson::ondemand::value;
using Type = simdjson::ondemand::json_type;

// The value of a simdjson result, or a failure that says what `field` must be.
template <typename T>
T Expect(simdjson::simdjson_result<T> result, std::string_view field, std::string_view needed) {
  const simdjson::error_code error = result.error();
  if (error == simdjson::INCORRECT_TYPE || error == simdjson::NUMBER_ERROR ||
      error == simdjson::NUMBER_OUT_OF_RANGE || error == simdjson::BIGINT_ERROR) {
    Invalid("{} must be {}", field, needed);
  }
  return std::move(result).value();
}

// Valid until the walk ends. Half of a surrogate pair becomes U+FFFD.
inline std::string_view String(Value value, std::string_view field) {
  return Expect(value.get_string(true), field, "a string");
}

// Calls visit(key, value) for each member that is not null.
template <typename Visit>
void ForEachMember(Object object, const Visit& visit) {
  for (simdjson::ondemand::field member : object) {
    const std::string_view key = member.unescaped_key(true);
    if (!member.value().is_null().value()) visit(key, member.value());
  }
}

// Calls read(object) with the object that is the first `size` bytes of `bytes`, whose capacity may
// grow.
template <typename Read>
void ReadObject(std::string& bytes, size_t size, std::string_view what, const Read& read) {
  // A parser keeps the memory that its longest input needed.
  constexpr size_t kLongestKept = 256 << 10;
  thread_local simdjson::ondemand::parser kept;
  simdjson::ondemand::parser own;
  if (bytes.capacity() < size + simdjson::SIMDJSON_PADDING) {
    bytes.reserve(size + simdjson::SIMDJSON_PADDING);
  }
  try {
    simdjson::ondemand::document document =
        (size <= kLongestKept ? kept : own).iterate(bytes.data(), size, bytes.capacity());
    read(Expect(document.get_object(), what, "a JSON object"));
    if (!document.at_end()) Invalid("{} is not valid JSON: more follows its object", what);
  } catch (const simdjson::simdjson_error& error) {
    Invalid("{} is not valid JSON: {}", what, error.what());
  }
}

}  // namespace xiyi::kserve::json
