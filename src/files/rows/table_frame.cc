#include "files/rows/table_frame.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text/unicode.h"
#include "files/rows/messages.h"
#include "files/rows/names.h"

namespace xiyi::rows {
namespace {

constexpr size_t kMaxLookaheadBytes = 16 << 20;
// A cell that is merged further down labels rows of data.
constexpr size_t kMaxHeaderRows = 5;
constexpr size_t kMaxFooterRows = 50;

size_t MemoryOf(const Record& record) {
  size_t bytes = record.merged.size() * sizeof(MergedRange);
  for (const std::string& cell : record.cells) bytes += sizeof(std::string) + cell.size();
  return bytes;
}

bool HasValue(const Record& record, size_t column) {
  return column < record.cells.size() && !IsBlank(record.cells[column]);
}

const MergedRange* MergedAcross(const Record& record, size_t column) {
  const auto found = std::ranges::find(record.merged, column, &MergedRange::left);
  return found != record.merged.end() && found->right > found->left ? &*found : nullptr;
}

// The header at `index`, if a column has the name there or in the row above its own name.
std::optional<Header> HeaderWith(Lookahead& ahead, size_t index, std::string_view column) {
  Header header = HeaderAt(ahead, index);
  std::vector<size_t>& found = header.text_indexes;
  found = FindTextColumns(header.cells, column);
  if (found.empty() && !column.empty()) found = FindTextColumns(ColumnNames(header.cells), column);
  if (found.empty()) found = FindTextColumns(ahead.Peek(index)->cells, column);
  if (found.empty()) return std::nullopt;
  return header;
}

// The name of a group of columns does not say which of them holds the text.
void CheckNotGroup(const Record& top, const Header& header, std::string_view column) {
  if (FindTextColumns(top.cells, column) != header.text_indexes) return;
  for (const size_t index : header.text_indexes) {
    const MergedRange* group = MergedAcross(top, index);
    if (group == nullptr || IsSameName(top.cells[index], header.cells[index])) continue;
    const size_t end = std::min<size_t>(group->right + 1, header.cells.size());
    const std::vector<std::string> names = ColumnNames(header.cells);
    Invalid("{} is a group of columns; choose one of {} with --column", Quoted(top.cells[index]),
            QuotedList(std::span(names).subspan(index, end - index)));
  }
}

// How many characters that lines are drawn with `text` starts with. Removes them.
size_t TakeDashes(std::string_view& text) {
  size_t count = 0;
  for (; !text.empty(); ++count) {
    const text::Character character = text::Decode(text, 0);
    if (std::u32string_view(U"-=—─－＝").find(character.code) == std::u32string_view::npos) break;
    text.remove_prefix(character.size);
  }
  return count;
}

// "-----", "#-----明细结束-----", or dashes alone in each of several cells.
bool IsDashedLine(const Record& record) {
  if (!record.error.empty() || !HasValue(record, 0)) return false;
  std::string_view first = text::Trim(record.cells[0]);
  if (first.starts_with('#')) first.remove_prefix(1);
  size_t longest = TakeDashes(first);
  if (longest == 0) return false;
  if (CountFilled(record) == 1) {
    return longest >= 5 && (first.empty() || first.ends_with("---") || first.ends_with("==="));
  }
  for (const std::string& cell : record.cells) {
    std::string_view rest = text::Trim(cell);
    longest = std::max(longest, TakeDashes(rest));
    if (!rest.empty()) return false;
  }
  return longest >= 4;  // "--" and "---" stand for missing values.
}

}  // namespace

const Record* Lookahead::Peek(size_t index) {
  while (records_.size() <= index && !ended_) {
    if (records_.size() > kHeaderSearchRows && bytes_ > kMaxLookaheadBytes) return nullptr;
    Record record;
    try {
      ended_ = !source_.Next(record);
    } catch (const Error&) {
      ended_ = true;
      fault_ = std::current_exception();
    }
    if (ended_ || (record.error.empty() && std::ranges::all_of(record.cells, IsBlank))) continue;
    bytes_ += MemoryOf(record);
    records_.push_back(std::move(record));
  }
  return index < records_.size() ? &records_[index] : nullptr;
}

bool Lookahead::HasMore() {
  if (Peek(0) == nullptr) CheckIntact();
  return !records_.empty();
}

Record Lookahead::Take() {
  Record record = std::move(records_.front());
  records_.pop_front();
  bytes_ -= MemoryOf(record);
  return record;
}

size_t CountFilled(const Record& record) {
  size_t count = 0;
  auto range = record.merged.begin();
  for (size_t column = 0; column < record.cells.size(); ++column) {
    while (range != record.merged.end() && range->right < column) ++range;
    if (HasValue(record, column) && (range == record.merged.end() || range->left >= column))
      ++count;
  }
  return count;
}

std::string NameByPosition(size_t index) { return "column_" + std::to_string(index + 1); }

std::vector<std::string> ColumnNames(const std::vector<std::string>& header) {
  std::vector<std::string> names;
  names.reserve(header.size());
  for (const std::string& cell : header) {
    names.push_back(IsBlank(cell) ? NameByPosition(names.size())
                                  : text::ToValidUtf8(text::Trim(cell)));
  }
  MakeUnique(names);
  return names;
}

Header HeaderAt(Lookahead& ahead, size_t index) {
  Header header{.titles = index, .rows = 0, .cells = {}};
  const Record* record = ahead.Peek(index);
  const size_t top = record->line;
  for (size_t bottom = top; record != nullptr && record->line <= bottom;) {
    header.cells.resize(std::max(header.cells.size(), record->cells.size()));
    for (size_t column = 0; column < record->cells.size(); ++column) {
      if (HasValue(*record, column)) header.cells[column] = record->cells[column];
    }
    for (const MergedRange& range : record->merged) {
      if (range.top >= top && range.bottom < top + kMaxHeaderRows &&
          HasValue(*record, range.left)) {
        bottom = std::max<size_t>(bottom, range.bottom);
      }
    }
    ++header.rows;
    record = record->line < bottom ? ahead.Peek(index + header.rows) : nullptr;
  }
  return header;
}

std::optional<Header> FindHeader(Lookahead& ahead, std::string_view column, bool may_wait) {
  std::optional<Header> found;
  std::vector<size_t> widths;  // Of the records above.
  size_t widest = 0;
  for (size_t index = 0; index < kMaxHeaderPosition && ahead.Peek(index) != nullptr; ++index) {
    const size_t width = CountFilled(*ahead.Peek(index));
    // Under rows as wide as itself, a cell that happens to hold the name is data.
    bool plausible = width > widest;
    if (found) {
      // What was found is a title or a note, such as "户名,张三", if a wider table has the name
      // too.
      const Record& first = *ahead.Peek(found->titles);
      const Record* below = ahead.Peek(index + 1);
      plausible = plausible && index >= found->titles + found->rows && below != nullptr &&
                  (MergedAcross(first, found->text_indexes.front()) != nullptr ||
                   (width > 2 && CountFilled(*below) > CountFilled(first)));
    } else if (column.empty()) {
      plausible = plausible || (widest <= 1 && index < kHeaderSearchRows);
    } else {
      const size_t as_wide = std::ranges::count_if(widths, [&](size_t w) { return w >= width; });
      plausible = index < kHeaderSearchRows || widest <= 1 || 2 * as_wide < widths.size();
    }
    if (std::optional<Header> header =
            plausible ? HeaderWith(ahead, index, column) : std::nullopt) {
      found = std::move(header);
      if (index == 0 && !may_wait) break;
    }
    widths.push_back(width);
    widest = std::max(widest, width);
  }
  if (found) CheckNotGroup(*ahead.Peek(found->titles), *found, column);
  return found;
}

size_t CountNonDataRows(Lookahead& ahead, const Header& header, bool delimited) {
  const Record* first = ahead.Peek(0);
  const size_t names = header.cells.size() - std::ranges::count_if(header.cells, IsBlank);
  // In a single column, anything may be a text.
  if (first == nullptr || names < 2) return 0;
  const bool dashed = IsDashedLine(*first);
  const auto is_footer = [&](const Record& record) {
    if (!record.error.empty()) return false;
    if (!dashed) {
      return header.titles > 0 && delimited && names > 2 && record.cells.size() == 1 &&
             (std::ranges::count(header.text_indexes, 0) == 0 || record.cells[0].starts_with('#'));
    }
    const auto has_value = [&](size_t column) { return HasValue(record, column); };
    return IsDashedLine(record) || (delimited && record.cells.size() < names) ||
           (CountFilled(record) < names && std::ranges::none_of(header.text_indexes, has_value));
  };
  for (size_t count = 0; count <= kMaxFooterRows; ++count) {
    const Record* record = ahead.Peek(count);
    if (record == nullptr && ahead.ended()) return count;
    if (record == nullptr || !is_footer(*record)) break;
  }
  return dashed ? 1 : 0;
}

}  // namespace xiyi::rows
