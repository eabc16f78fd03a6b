#pragma once

#include <string>
#include <string_view>

// _xHHHH_ is a workbook's spelling of a UTF-16 code unit that XML cannot hold.
namespace xiyi::rows::xlsx {

void Unescape(std::string& text);

// Escapes control characters other than those in `allowed`, and what only looks like an escape.
std::string Escape(std::string_view text, std::string_view allowed = "\t\n");

}  // namespace xiyi::rows::xlsx
