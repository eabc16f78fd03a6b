#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Names of columns and sheets, compared as people type them.
namespace xiyi::rows {

bool IsBlank(std::string_view text);

// Equal but for ASCII letter case and white space at the ends.
bool IsSameName(std::string_view a, std::string_view b);

// The first of `names` that is exactly `wanted`, or else the first that IsSameName().
std::optional<size_t> FindName(std::span<const std::string> names, std::string_view wanted);

// The header cell that names the text: `column`, or one of the usual names if that is empty.
std::optional<size_t> FindTextColumn(std::span<const std::string> cells, std::string_view column);

// Renames the second "a" to "a_2", and so on, avoiding names that are in use.
void MakeUnique(std::vector<std::string>& names);

}  // namespace xiyi::rows
