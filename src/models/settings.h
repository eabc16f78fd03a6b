#pragma once

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"

namespace xiyi::models {

// A checkpoint's config.json. What xiyi cannot run is thrown as Error(kModel), naming the key.
class Settings {
 public:
  explicit Settings(const fs::path& path)
      : file_(path.string()),
        json_(ParseJson(ReadFile(path, kMaxConfigBytes), file_, ErrorCode::kModel)) {}

  // `absent` is what transformers assumes.
  Json Get(const char* key, const Json& absent) const {
    return json_.contains(key) && !json_[key].is_null() ? json_[key] : absent;
  }

  void Check(bool supported, const char* key, std::string_view needed) const {
    if (supported) return;
    Fail(ErrorCode::kModel, "{} is not a model that xiyi runs: {} is {}, and must be {}", file_,
         key, Get(key, "absent").dump().substr(0, 80), needed);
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
  static constexpr size_t kMaxConfigBytes = 1 << 20;

  std::string file_;
  Json json_;
};

}  // namespace xiyi::models
