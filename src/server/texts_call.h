#pragma once

#include <optional>
#include <string>
#include <vector>

namespace xiyi::server {

inline constexpr size_t kMaxTexts = 100'000;

// What any request about texts may say.
struct TextsCall {
  // Without a value where the request had something other than a string.
  std::vector<std::optional<std::string>> texts;
  bool has_text = false;
  bool has_texts = false;
  std::string id;  // JSON.
  int priority = 0;
  std::optional<double> timeout_ms;
};

}  // namespace xiyi::server
