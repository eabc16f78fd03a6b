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

// A longer list is only ever one name.
inline constexpr size_t kMaxTextColumns = 16;

// The parts of a list of columns, between its ASCII or full-width commas.
std::vector<std::string_view> SplitColumnList(std::string_view list);

// The header cells that name the text, or none: those of `column`, or one of the usual names if
// that is empty. It is split at commas only as far as is needed to find all of it.
std::vector<size_t> FindTextColumns(std::span<const std::string> cells, std::string_view column);
// The first of them.
std::optional<size_t> FindTextColumn(std::span<const std::string> cells, std::string_view column);

// Adds one of several columns' cells to a row's text.
void JoinCell(std::string& text, std::string_view cell);

// Renames the second "a" to "a_2", and so on, avoiding names that are in use.
void MakeUnique(std::vector<std::string>& names);

}  // namespace xiyi::rows
