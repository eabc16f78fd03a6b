#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace xiyi::task {

// A JSON value as written. OrderedJson would take quadratic time over a schema's keys, and would
// hide a label that is given twice.
struct JsonTree {
  enum class Type { kNull, kBoolean, kNumber, kString, kArray, kObject };

  // The member with this key, or null.
  const JsonTree* Find(std::string_view name) const;

  Type type = Type::kNull;
  std::string key{};  // Of an object's member.
  std::string string{};
  bool boolean = false;
  std::vector<JsonTree> items{};  // An array's elements or an object's members, in order.
};

// Throws Error for bad syntax, a repeated key, or nesting deeper than kMaxJsonDepth.
JsonTree ParseJsonTree(std::string_view json);

}  // namespace xiyi::task
