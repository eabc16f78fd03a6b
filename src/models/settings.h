#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"

namespace xiyi::models {

// One of a checkpoint's JSON files. What xiyi cannot run is thrown as Error(kModel), naming the
// key.
class Settings {
 public:
  explicit Settings(const fs::path& path)
      : file_(path.string()),
        json_(ParseJson(ReadFile(path, kMaxBytes), file_, ErrorCode::kModel)) {}

  // Settings that another format holds.
  Settings(std::string file, Json json) : file_(std::move(file)), json_(std::move(json)) {}

  // A missing file has no keys.
  static Settings IfPresent(const fs::path& path) {
    std::error_code ignored;
    return fs::exists(path, ignored) ? Settings(path) : Settings();
  }

  const std::string& file() const { return file_; }
  const Json& json() const { return json_; }

  // `absent` is what transformers assumes.
  Json Get(const char* key, const Json& absent) const {
    return json_.contains(key) && !json_[key].is_null() ? json_[key] : absent;
  }

  std::string Text(const char* key, std::string_view absent) const {
    const Json value = Get(key, absent);
    Check(value.is_string(), key, "a string");
    return value;
  }

  void Check(bool supported, const char* key, std::string_view needed) const {
    if (supported) return;
    Fail(ErrorCode::kModel, "{} is not a model that xiyi runs: {} is {}, and must be {}", file_,
         key, Get(key, "absent").dump(-1, ' ', true).substr(0, 80), needed);
  }

  void Require(const char* key, const Json& absent, const Json& needed) const {
    Check(Get(key, absent) == needed, key, needed.dump());
  }

  // -1, which means none, is returned as 0.
  size_t Size(const char* key, int absent, int least, int most) const {
    const Json value = Get(key, absent);
    Check(value.is_number_integer() && value >= least && value <= most, key,
          Formatted("from {} to {}", least, most));
    return std::max(value.get<int>(), 0);
  }

 private:
  // A tokenizer's settings list its added tokens, and a classifier's its labels.
  static constexpr size_t kMaxBytes = 32 << 20;

  Settings() = default;

  std::string file_;
  Json json_;
};

}  // namespace xiyi::models
