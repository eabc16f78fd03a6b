#include "analysis/task/outline.h"

#include <algorithm>
#include <utility>

#include "analysis/task/words/framing.h"

namespace xiyi::task {

std::vector<Entry> Outline(const Phrase& text) {
  using Rank = std::pair<size_t, int>;
  std::vector<Entry> entries;
  std::vector<std::pair<Rank, size_t>> open;
  for (const Piece& line : text.Split(words::kLineBreak)) {
    const std::string_view opener = line.opener.key();
    const int mark = opener.ends_with(kBulletMark) ? 2 : opener.ends_with(kNumberMark) ? 1 : 0;
    const Rank rank{opener.empty() ? 0 : line.opener.Indentation() + 1, mark};
    while (!open.empty() && open.back().first >= rank) open.pop_back();
    entries.push_back({line.text, mark != 0});
    if (!open.empty()) {
      entries.back().parent = open.back().second;
      entries.back().indented = rank.first > std::max<size_t>(open.back().first.first, 1);
    }
    open.emplace_back(rank, entries.size() - 1);
  }
  return entries;
}

}  // namespace xiyi::task
