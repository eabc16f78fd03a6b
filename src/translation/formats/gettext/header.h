#pragma once

#include <optional>
#include <string>
#include <string_view>

// The header of a gettext catalogue, which is lines of "Name: value".
namespace xiyi::formats::po {

std::optional<std::string_view> HeaderField(std::string_view header, std::string_view name);

// Adds the field, if it is missing.
void SetHeaderField(std::string& header, std::string_view name, std::string_view value);

// Whether a Language field is filled in.
bool NamesLanguage(std::string_view field);

// Whether it names the language and script of a tag of BCP 47. Regions may differ.
bool IsSameLanguage(std::string_view field, const std::string& tag);

// gettext's name for a tag, such as pt_BR, zh_TW or sr@latin.
std::string LocaleOf(const std::string& tag);

}  // namespace xiyi::formats::po
