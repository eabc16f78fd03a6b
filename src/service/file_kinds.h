#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "service/translation.h"

// What a file is, for a caller that must know before it has read all of it.
namespace xiyi::service {

// No format's reader takes more.
inline constexpr size_t kMaxFileBytes = size_t{256} << 20;

// Throws Error(kInvalidArgument), with the names that there are.
const FileFormat& FileFormatNamed(std::string_view name);

// Set if a file of that format is one text in a markup, as a row may be too.
std::optional<Markup> MarkupOf(const FileFormat& format);

// What a file is, such as "YAML", if its extension is that of a structured kind without a reader.
std::optional<std::string_view> UnreadKindOf(std::string_view file_name);

// By the name, or else by `start`, which is the beginning of the text in UTF-8. Throws
// Error(kInvalidArgument) for a structured kind without a reader.
const FileFormat& FormatByStart(const std::string& name, std::string_view start);

}  // namespace xiyi::service
