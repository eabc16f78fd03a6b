#include "files/rows/csv_grammar.h"

#include <algorithm>
#include <boost/spirit/home/x3.hpp>
#include <boost/spirit/home/x3/binary.hpp>
#include <utility>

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

}  // namespace xiyi::rows
