#include <algorithm>
#include <array>
#include <boost/spirit/home/x3.hpp>
#include <boost/spirit/home/x3/binary.hpp>
#include <utility>

#include "base/text/unicode.h"
#include "files/rows/csv_grammar.h"
#include "files/rows/messages.h"
#include "files/rows/names.h"
#include "files/rows/records.h"

namespace xiyi::rows {
namespace {

namespace x3 = boost::spirit::x3;

template <typename Context>
std::string_view Matched(const Context& context) {
  return {x3::_attr(context).begin(), x3::_attr(context).end()};
}

void AppendUnquoted(std::string_view quoted, std::string& cell) {
  for (size_t at = quoted.find('"'); at != std::string_view::npos; at = quoted.find('"')) {
    cell += quoted.substr(0, at + 1);
    quoted.remove_prefix(at + 2);
  }
  cell += quoted;
}

std::vector<std::string> SplitAlone(std::string_view line, char separator) {
  std::vector<std::string> cells;
  SplitCsvLine(line, separator, LineStart::kWholeRecord, cells);
  return cells;
}

// Consumes Excel's `sep=;` line, if the file starts with one.
std::optional<char> TakeDeclaredSeparator(LineSource& lines) {
  constexpr std::string_view kKey = "sep=";
  lines.Mark();
  Line line;
  if (lines.NextNotBlank(line)) {
    const std::string declared = SplitAlone(line.text, kNoSeparator).front();
    if (declared.size() > kKey.size() && IsSameName(declared.substr(0, kKey.size()), kKey) &&
        declared.find_first_not_of(declared[kKey.size()], kKey.size()) == std::string::npos) {
      lines.Unmark();
      return declared[kKey.size()];
    }
  }
  lines.Rewind();
  return std::nullopt;
}

// Counts the cells that look like column names. Splitting at padding tabs leaves the real separator
// at the ends of cells, so those do not count.
size_t CountNames(const std::vector<std::string>& cells) {
  return std::ranges::count_if(cells, [](const std::string& cell) {
    const std::string_view name = text::Trim(cell);
    constexpr std::string_view kSeparators = ",;|";
    return !name.empty() && kSeparators.find(name.front()) == kSeparators.npos &&
           kSeparators.find(name.back()) == kSeparators.npos;
  });
}

// How a separator splits the lines that have been seen.
struct Tally {
  char separator;
  size_t lines_split = 0;
  size_t last_cells = 0;
  size_t run = 0;  // Of lines with the same number of cells, three or more.
  size_t longest_run = 0;

  void Add(size_t cells) {
    if (cells > 1) ++lines_split;
    run = cells < 3 ? 0 : cells == last_cells ? run + 1 : 1;
    last_cells = cells;
    longest_run = std::max(longest_run, run);
  }
};

// Finds the line that names the text column, as FindHeader() will. A pipe whose first line does so
// is read no further.
char ChooseSeparator(LineSource& lines, char usual, std::string_view column) {
  std::array<Tally, 4> tallies = {{{usual}, {usual == ',' ? '\t' : ','}, {';'}, {'|'}}};
  std::optional<char> splits_first_line;
  std::optional<char> chosen;
  size_t count = 0;
  for (Line line; count < kMaxHeaderPosition && lines.NextNotBlank(line);) {
    std::optional<char> best;
    std::pair<size_t, bool> best_rank;
    bool empty_row = false;
    for (Tally& tally : tallies) {
      const std::vector<std::string> cells = SplitAlone(line.text, tally.separator);
      const bool split = cells.size() > 1;
      empty_row = empty_row || std::ranges::all_of(cells, IsBlank);
      tally.Add(cells.size());
      if (split && count == 0 && !splits_first_line) splits_first_line = tally.separator;
      // A comma in the name of a tab-separated file's only column separates nothing.
      const size_t found = FindTextColumns(cells, column).size();
      if (found == 0 || (found > 1 && best && usual == '\t')) continue;
      if (const std::pair rank(CountNames(cells), split); !best || rank > best_rank) {
        best_rank = rank;
        best = split ? tally.separator : kNoSeparator;
      }
    }
    if (best && !chosen) {
      if (best_rank.first > 2 || (count == 0 && !lines.FractionRead())) return *best;
      chosen = best;
    } else if (best && best_rank.first > 2) {
      // The earlier line was a note such as "备注" or "户名,张三", if a table follows this one.
      if (lines.NextNotBlank(line) && SplitAlone(line.text, *best).size() >= best_rank.first) {
        return *best;
      }
    }
    if (!empty_row) ++count;
  }
  if (chosen) return *chosen;
  // Either a file of one column, or one whose columns an error is about to list.
  const Tally& most = *std::ranges::max_element(tallies, {}, &Tally::lines_split);
  const bool table_under_titles = most.longest_run > 1 && 2 * most.longest_run > most.lines_split;
  if (2 * most.lines_split > count || table_under_titles) return most.separator;
  return splits_first_line.value_or(kNoSeparator);
}

class CsvRecords final : public RecordSource {
 public:
  CsvRecords(std::unique_ptr<LineSource> lines, char separator, size_t max_row_bytes)
      : lines_(std::move(lines)), separator_(separator), max_row_bytes_(max_row_bytes) {}

  bool Next(Record& record) override {
    if (!lines_->NextNotBlank(first_)) return false;
    record = {};
    record.line = first_.facts.number;
    size_t size = first_.facts.size;
    const bool open = Split(first_, LineStart::kRecord, record.cells) == LineEnd::kInsideQuotes;
    if (open && !Continue(record, size)) {
      record.cells = SplitAlone(first_.text, separator_);
      record.warning = "the row opens a quote that is not closed, so the quote is read as text";
    } else if (size > max_row_bytes_) {
      record.cells.clear();
      SplitCsvLine(Excerpt(first_.text), separator_, LineStart::kRecord, record.cells);
    }
    if (size > max_row_bytes_) {
      record.error = TooLongMessage(max_row_bytes_);
    } else if (record.cells.size() > kMaxColumns) {
      record.cells.resize(kMaxColumns);
      record.error = TooWideMessage(kMaxColumns);
    }
    most_cells_ = std::max(most_cells_, record.cells.size());
    return true;
  }

  std::optional<double> FractionRead() const override { return lines_->FractionRead(); }
  const TextSource* text() const override { return &lines_->text(); }

 private:
  struct Continuation {
    bool closed = false;
    size_t last_line = 0;
    size_t size = 0;
    bool looks_like_rows = false;  // Every line has as many cells as a whole row.
  };

  LineEnd Split(const Line& line, LineStart start, std::vector<std::string>& cells) const {
    if (!line.facts.too_long) return SplitCsvLine(line.text, separator_, start, cells);
    const bool inside = (start == LineStart::kInsideQuotes) != line.facts.odd_quotes;
    return inside ? LineEnd::kInsideQuotes : LineEnd::kRecord;
  }

  // Reads on to where the quote that `first_` left open ends, keeping nothing.
  Continuation LookAhead() {
    const auto is_row_like = [&](const Line& line) {
      const size_t separators = std::ranges::count(line.text, separator_);
      return separators > 0 && separators + 1 == most_cells_;
    };
    Continuation found{.last_line = first_.facts.number, .looks_like_rows = is_row_like(first_)};
    LineEnd end = LineEnd::kInsideQuotes;
    std::vector<std::string> cells;
    for (Line line; end == LineEnd::kInsideQuotes && lines_->Next(line);) {
      cells.assign(1, {});
      end = Split(line, LineStart::kInsideQuotes, cells);
      found.last_line = line.facts.number;
      found.size += line.facts.break_before.size() + line.facts.size;
      if (!is_row_like(line)) found.looks_like_rows = false;
    }
    found.closed = end == LineEnd::kRecord;
    return found;
  }

  // Adds the lines that a quoted cell spans to `record` and `size`. Returns false, consuming
  // nothing, if the quote was a stray one.
  bool Continue(Record& record, size_t& size) {
    if (record.line < stray_before_line_) return false;
    lines_->Mark();
    const Continuation found = LookAhead();
    // Tab-separated files are often written with no quoting, and cells rarely hold tabs.
    if (!found.closed || (found.looks_like_rows && separator_ == '\t')) {
      stray_before_line_ = found.last_line;
      lines_->Rewind();
      return false;
    }
    size += found.size;
    if (size > max_row_bytes_) {
      lines_->Unmark();
      return true;
    }
    lines_->Rewind();
    for (Line line; line.facts.number < found.last_line && lines_->Next(line);) {
      record.cells.back() += line.facts.break_before;
      Split(line, LineStart::kInsideQuotes, record.cells);
    }
    if (found.looks_like_rows) {
      record.warning = "a quoted cell runs on to line " + std::to_string(found.last_line) +
                       " over lines that look like rows; if they are, remove the stray quote";
    }
    return true;
  }

  std::unique_ptr<LineSource> lines_;
  char separator_;
  size_t max_row_bytes_;
  Line first_;
  size_t most_cells_ = 0;
  // A quote left open before this line would lead to the same dead end as the last one did. Not
  // looking again keeps reading linear.
  size_t stray_before_line_ = 0;
};

}  // namespace

LineEnd SplitCsvLine(std::string_view line, char separator, LineStart start,
                     std::vector<std::string>& cells) {
  LineEnd end = LineEnd::kRecord;
  std::string_view inside;  // Kept aside until the cell proves to be a quoted one.
  const auto keep_inside = [&](auto& context) { inside = Matched(context); };
  size_t tabs = 0;
  const auto count_tabs = [&](auto& context) { tabs = std::ranges::count(Matched(context), '\t'); };
  const auto extend_cell = [&] {
    AppendUnquoted(inside, cells.back());
    cells.back().append(std::exchange(tabs, 0), '\t');
  };
  const auto add_quoted = [&] {
    if (cells.size() > kMaxColumns) return;
    cells.emplace_back();
    extend_cell();
  };
  const auto add_bare = [&](auto& context) {
    if (cells.size() <= kMaxColumns) cells.emplace_back(Matched(context));
  };
  const auto stay_inside = [&] { end = LineEnd::kInsideQuotes; };

  const auto quote = x3::lit('"');
  const auto comma = x3::lit(separator);
  const auto wide_space = (x3::byte_(0xC2) >> x3::byte_(0xA0)) |  // U+00A0 and U+3000.
                          (x3::byte_(0xE3) >> x3::byte_(0x80) >> x3::byte_(0x80));
  const auto spaces = *((x3::lit(' ') | '\t' | wide_space) - comma);
  const auto content = x3::raw[*(~x3::char_('"') | quote >> quote)][keep_inside];
  const auto closed = quote >> x3::raw[spaces >> &(comma | x3::eoi)][count_tabs];
  const auto left_open = (x3::eps(start != LineStart::kWholeRecord) >> x3::eoi)[stay_inside];
  const auto rest_of_quoted = content >> (closed | left_open);
  const auto cell =
      (spaces >> quote >> rest_of_quoted)[add_quoted] | x3::raw[*~x3::char_(separator)][add_bare];
  const auto further_cells = *(comma >> cell);

  const char* at = line.data();
  const char* const last = at + line.size();
  const bool parsed = start == LineStart::kInsideQuotes
                          ? x3::parse(at, last, rest_of_quoted[extend_cell] >> further_cells)
                          : x3::parse(at, last, cell >> further_cells);
  return parsed ? end : LineEnd::kMalformed;
}

std::unique_ptr<RecordSource> ReadCsvRecords(std::unique_ptr<LineSource> lines, char usual,
                                             const InputOptions& options) {
  std::optional<char> separator = TakeDeclaredSeparator(*lines);
  if (!separator) {
    lines->Mark();
    separator = ChooseSeparator(*lines, usual, options.column);
    lines->Rewind();
  }
  return std::make_unique<CsvRecords>(std::move(lines), *separator, options.max_row_bytes);
}

}  // namespace xiyi::rows
