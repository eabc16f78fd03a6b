#include "files/rows/names.h"

#include <algorithm>
#include <unordered_map>

#include "base/text/unicode.h"

namespace xiyi::rows {
namespace {

char ToLower(char byte) {
  return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
}

}  // namespace

bool IsBlank(std::string_view text) {
  for (size_t at = 0; at < text.size();) {
    const text::Character character = text::Decode(text, at);
    if (!text::IsSpace(character.code)) return false;
    at += character.size;
  }
  return true;
}

bool IsSameName(std::string_view a, std::string_view b) {
  return std::ranges::equal(text::Trim(a), text::Trim(b), {}, ToLower, ToLower);
}

std::optional<size_t> FindName(std::span<const std::string> names, std::string_view wanted) {
  auto found = std::ranges::find(names, wanted);
  if (found == names.end()) {
    found = std::ranges::find_if(names, [&](const auto& name) { return IsSameName(name, wanted); });
  }
  if (found == names.end()) return std::nullopt;
  return found - names.begin();
}

std::vector<std::string_view> SplitColumnList(std::string_view list) {
  constexpr std::string_view kWideComma = "，";
  std::vector<std::string_view> parts;
  for (std::string_view rest = list; parts.size() < kMaxTextColumns;) {
    const size_t at = std::min(rest.find(','), rest.find(kWideComma));
    parts.push_back(rest.substr(0, at));
    if (at == std::string_view::npos) return parts;
    rest.remove_prefix(at + (rest[at] == ',' ? 1 : kWideComma.size()));
  }
  return {list};
}

std::vector<size_t> FindTextColumns(std::span<const std::string> cells, std::string_view column) {
  if (column.empty()) {
    for (const std::string_view usual : {"text", "文本", "内容", "content"}) {
      if (const auto found = FindName(cells, usual)) return {*found};
    }
    return {};
  }
  if (const auto found = FindName(cells, column)) return {*found};
  const std::vector<std::string_view> parts = SplitColumnList(column);
  if (parts.size() == 1) return {};
  // For each count of parts, the cells that they name, with the longest last name that serves.
  std::vector<std::vector<size_t>> named(parts.size() + 1);
  for (size_t first = 0; first < parts.size(); ++first) {
    if (first > 0 && named[first].empty()) continue;
    for (size_t last = first; last < parts.size(); ++last) {
      const std::string_view name(parts[first].begin(), parts[last].end());
      std::vector<size_t>& indexes = named[last + 1];
      const auto found = indexes.empty() && !IsBlank(name) ? FindName(cells, name) : std::nullopt;
      if (!found) continue;
      indexes = named[first];
      if (std::ranges::count(indexes, *found) == 0) indexes.push_back(*found);
    }
  }
  return named.back();
}

std::optional<size_t> FindTextColumn(std::span<const std::string> cells, std::string_view column) {
  const std::vector<size_t> found = FindTextColumns(cells, column);
  return found.empty() ? std::nullopt : std::optional(found.front());
}

void JoinCell(std::string& text, std::string_view cell) {
  if (!IsBlank(cell)) text.append(text.empty() ? "" : "\n").append(cell);
}

void MakeUnique(std::vector<std::string>& names) {
  std::unordered_map<std::string, size_t> last_number;
  for (const std::string& name : names) last_number.emplace(name, 0);
  if (last_number.size() == names.size()) return;
  for (std::string& name : names) {
    size_t& number = last_number[name];
    if (++number == 1) continue;
    while (!last_number.emplace(name + '_' + std::to_string(number), 1).second) ++number;
    name += '_' + std::to_string(number);
  }
}

}  // namespace xiyi::rows
