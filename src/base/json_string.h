#pragma once

#include <string>
#include <string_view>

namespace xiyi {

// Returns `text` as a JSON string literal. Ill-formed bytes become U+FFFD.
std::string JsonString(std::string_view text);

}  // namespace xiyi
