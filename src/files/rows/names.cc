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

std::optional<size_t> FindTextColumn(std::span<const std::string> cells, std::string_view column) {
  if (!column.empty()) return FindName(cells, column);
  for (const std::string_view usual : {"text", "文本", "内容", "content"}) {
    if (const auto found = FindName(cells, usual)) return found;
  }
  return std::nullopt;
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
