#include "files/rows/messages.h"

#include "base/text/unicode.h"

namespace xiyi::rows {

std::string_view Excerpt(std::string_view text, size_t size) {
  size_t end = 0;
  while (end < text.size()) {
    const size_t next = end + text::Decode(text, end).size;
    if (next > size) break;
    end = next;
  }
  return text.substr(0, end);
}

void CutToExcerpt(std::string& text, std::string_view more) {
  constexpr size_t kEnough = 2 * kExcerptBytes;
  std::string excerpt(Excerpt(text.substr(0, kEnough).append(more.substr(0, kEnough))));
  text.swap(excerpt);
}

std::string WantedColumn(std::string_view column) {
  return column.empty() ? "text, 文本, 内容 or content" : Quoted(column);
}

std::string TooLongMessage(size_t max_row_bytes) {
  return "the row is longer than the limit of " + std::to_string(max_row_bytes) +
         " bytes, so only its beginning is shown";
}

std::string TooWideMessage(size_t max_columns) {
  return "the row has more than the limit of " + std::to_string(max_columns) +
         " cells, so only those are shown";
}

std::string Quoted(std::string_view name) {
  constexpr size_t kLongestName = 90;
  const std::string_view excerpt = Excerpt(name, kLongestName);
  std::string shown = text::ToValidUtf8(excerpt);
  for (char& byte : shown) {
    if (static_cast<unsigned char>(byte) < ' ') byte = ' ';
  }
  return '"' + shown + (excerpt.size() < name.size() ? "…\"" : "\"");
}

std::string QuotedList(std::span<const std::string> names) {
  constexpr size_t kMostNames = 50;
  std::string list;
  for (size_t index = 0; index < names.size(); ++index) {
    if (index == kMostNames) return list + " and " + std::to_string(names.size() - index) + " more";
    list += (index == 0 ? "" : ", ") + Quoted(names[index]);
  }
  return list;
}

}  // namespace xiyi::rows
