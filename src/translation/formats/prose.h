#pragma once

#include <string_view>

namespace xiyi::formats {

// Whether a value is words for people, and not a URL, path, colour, identifier, locale, date or the
// like. Its `key`, which may be empty, decides about a lone word in small letters.
bool IsProse(std::string_view value, std::string_view key);

}  // namespace xiyi::formats
