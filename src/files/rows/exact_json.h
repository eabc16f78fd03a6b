#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/json.h"

// JSON that passes through unchanged, in time linear in its size. A number that would not print as
// it was written, such as a 30-digit id, is held as a binary value of its characters, which
// ToJsonLine prints bare.
namespace xiyi::rows {

// Throws Error(kInvalidArgument), with a message that begins with `what`. Repeated keys are kept,
// as MakeUnique() names them.
OrderedJson ParseExactJson(std::string_view json, std::string_view what);

// Adds a key that `object` is known not to have, without OrderedJson's search for it.
void AddNewField(OrderedJson& object, const std::string& key, OrderedJson value);

// An empty object with room for `size` fields. Growing one copies its values.
OrderedJson ObjectWithRoom(size_t size);

}  // namespace xiyi::rows
