#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"
#include "base/json.h"

namespace xiyi::text {

// Nothing, or null, if the folder has no such file. The JSON is an object.
std::optional<std::string> ReadSavedFile(const fs::path& folder, std::string_view name);
Json ReadSavedJson(const fs::path& folder, std::string_view name);

// tokenizer_config.json, with what older folders keep in special_tokens_map.json and
// added_tokens.json, merged as transformers merges them.
class SavedSettings {
 public:
  // `described` are the added_tokens of tokenizer.json.
  SavedSettings(const fs::path& folder, const Json& described);

  const Json& values() const { return values_; }

  // Gives a setting the value that the tokenizer's class has for it, unless the folder has one.
  void SetDefault(const char* name, Json value);
  void Set(const char* name, Json value) { values_[name] = std::move(value); }

  // The content of a named token, such as "cls_token".
  std::string TokenText(const char* name) const;

  // Appends the folder's added and special tokens to a description's added_tokens, in the order
  // that gives them their ids.
  void AppendTokens(Json& added_tokens) const;

 private:
  void ReadOlderFiles(const fs::path& folder, const Json& described);

  Json values_;
  std::map<int32_t, Json> added_;
};

}  // namespace xiyi::text
