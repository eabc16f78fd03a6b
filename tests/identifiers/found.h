#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/identifiers/identifiers.h"

namespace xiyi::analysis::identifiers {

// "span=value|span", with the value only where it differs.
inline std::string Shown(const std::vector<Identifier>& found, std::string_view text) {
  std::string shown;
  for (const Identifier& identifier : found) {
    shown.append(shown.empty() ? "" : "|").append(identifier.span.In(text));
    if (identifier.value != identifier.span.In(text)) shown.append("=").append(identifier.value);
  }
  return shown;
}

}  // namespace xiyi::analysis::identifiers
