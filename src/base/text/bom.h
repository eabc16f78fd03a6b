#pragma once

#include <string_view>

namespace xiyi::text {

inline std::string_view WithoutBom(std::string_view text) {
  constexpr std::string_view kBom = "\uFEFF";
  return text.substr(text.starts_with(kBom) ? kBom.size() : 0);
}

}  // namespace xiyi::text
