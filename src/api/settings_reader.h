#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "base/json.h"
#include "xiyi/config.h"
#include "xiyi/markup.h"

namespace xiyi::api {

// Fills fields from a JSON object. Throws Error(kInvalidArgument), naming the key at fault.
class SettingsReader {
 public:
  using Field = std::variant<std::string*, size_t*, int*, bool*, std::optional<float>*, Json*,
                             Precision*, Goal*, Markup*, Limits*, Batching*, std::vector<size_t>*>;
  using Fields = std::initializer_list<std::pair<std::string_view, Field>>;

  // Messages begin with `origin`, such as a file's name.
  explicit SettingsReader(std::string origin) : origin_(std::move(origin)) {}

  void Parse(std::string_view json, std::string_view name, Fields fields) const;

 private:
  void ReadObject(const Json& object, std::string_view name, Fields fields) const;
  void Check(bool valid, std::string_view name, std::string_view needed) const;

  void Read(const Json& value, std::string_view name, std::string& target) const;
  void Read(const Json& value, std::string_view name, size_t& target) const;
  void Read(const Json& value, std::string_view name, int& target) const;
  void Read(const Json& value, std::string_view name, bool& target) const;
  void Read(const Json& value, std::string_view name, std::optional<float>& target) const;
  void Read(const Json& value, std::string_view name, Json& target) const;
  void Read(const Json& value, std::string_view name, Precision& target) const;
  void Read(const Json& value, std::string_view name, Goal& target) const;
  void Read(const Json& value, std::string_view name, Markup& target) const;
  void Read(const Json& value, std::string_view name, Limits& target) const;
  void Read(const Json& value, std::string_view name, Batching& target) const;
  void Read(const Json& value, std::string_view name, std::vector<size_t>& target) const;

  std::string origin_;
};

}  // namespace xiyi::api
