#include "translation/markup/front_matter.h"

#include <algorithm>

#include "translation/markup/characters.h"

namespace xiyi::markup {
namespace front_matter {

// YAML between lines of ---, or TOML between lines of +++.
size_t CountFrontMatter(std::string_view source, const BudgetVector<text::Span>& lines) {
  const auto line = [&](size_t i) { return text::Trim(lines[i].In(source)); };
  if (lines.size() < 3 || (line(0) != "---" && line(0) != "+++")) return 0;
  // After a blank line the first was a rule, unless a key follows.
  size_t first = 1;
  while (first + 1 < lines.size() && line(first).empty()) ++first;
  const size_t key = line(first).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_- ");
  if (first > 1 && (key == 0 || key == source.npos || !IsAmong(line(first)[key], U":="))) return 0;
  bool has_key = false;
  for (size_t i = 1; i < lines.size(); ++i) {
    const bool fence = line(i) == line(0) || line(i) == "...";
    if (fence && lines[i].In(source).starts_with(line(i))) return has_key ? i + 1 : 0;
    has_key |= line(i).find_first_of(":=") != source.npos;
  }
  return 0;
}

}  // namespace front_matter

size_t ReadFrontMatter(std::string_view source, size_t start, RunBuilder& /*builder*/) {
  if (!source.substr(start).starts_with("---") && !source.substr(start).starts_with("+++"))
    return start;
  BudgetVector<text::Span> lines;
  for (size_t at = start; at < source.size();) {
    const size_t end = std::min(source.find_first_of("\r\n", at), source.size());
    lines.push_back({at, end});
    at = end + (source.substr(end).starts_with("\r\n") ? 2 : 1);
  }
  const size_t count = front_matter::CountFrontMatter(source, lines);
  return count < lines.size() ? lines[count].begin : source.size();
}

}  // namespace xiyi::markup
