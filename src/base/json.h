#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "xiyi/error.h"

namespace xiyi {

// Keeps keys in the order written, at a cost quadratic in the keys of one object.
using OrderedJson = nlohmann::ordered_json;
using Json = nlohmann::json;

// Copying and printing a value recurse, so deeper input is refused.
inline constexpr size_t kMaxJsonDepth = 128;

// Throws Error(code), with a message that begins with `what`.
template <typename Value = Json>
Value ParseJson(std::string_view json, std::string_view what, ErrorCode code);

// One line of UTF-8; ill-formed bytes become U+FFFD.
std::string ToJsonLine(const OrderedJson& value);

}  // namespace xiyi
