#include "files/rows/written_rows.h"

#include <algorithm>
#include <vector>

#include "files/rows/csv_grammar.h"
#include "files/rows/exact_json.h"
#include "files/rows/names.h"

namespace xiyi::rows {
namespace {

Outcome OutcomeOfLine(std::string_view line) {
  if (IsBlank(line)) return Outcome::kMissing;
  if (!line.starts_with('{') || line.find(R"("error":)") == std::string_view::npos) {
    return Outcome::kAnswered;
  }
  try {
    return OutcomeOfWritten(ParseExactJson(line, ""));
  } catch (const Error&) {
    return Outcome::kAnswered;
  }
}

// Extends `record`, a first line, to its end. Empty if it is not a whole record of xiyi's CSV.
std::vector<std::string> CellsOfRecord(WrittenBytes& bytes, std::string& record) {
  for (auto quotes = std::ranges::count(record, '"'); quotes % 2 != 0;) {
    const size_t start = record.size();
    if (!bytes.AppendLine(record)) return {};
    quotes += std::ranges::count(std::string_view(record).substr(start), '"');
  }
  std::vector<std::string> cells;
  if (record.ends_with("\r\n")) {
    SplitCsvLine(std::string_view(record).substr(0, record.size() - 2), ',',
                 LineStart::kWholeRecord, cells);
  }
  return cells;
}

}  // namespace

Outcome OutcomeOf(const std::optional<Error>& error) {
  if (!error) return Outcome::kAnswered;
  return error->code() == ErrorCode::kIncomplete ? Outcome::kIncomplete : Outcome::kFailed;
}

Outcome OutcomeOfWritten(const OrderedJson& added) {
  if (!added.contains("error")) return Outcome::kAnswered;
  return added.contains("translation") ? Outcome::kIncomplete : Outcome::kFailed;
}

RowCounts CountRows(const fs::path& path) {
  RowCounts counts;
  std::string line;
  WrittenBytes table(path);
  std::vector<std::string> names;
  if (table.Expect("\xEF\xBB\xBF") == WrittenBytes::Match::kSame && table.AppendLine(line)) {
    names = CellsOfRecord(table, line);
  }
  if (names.empty() || names.back() != "error") {
    for (WrittenBytes lines(path); !lines.AtEnd();) {
      line.clear();
      lines.AppendLine(line);
      counts.Add(OutcomeOfLine(line));
    }
    return counts;
  }
  for (line.clear(); table.AppendLine(line); line.clear()) {
    const std::vector<std::string> cells = CellsOfRecord(table, line);
    if (cells.size() < names.size()) continue;
    OrderedJson filled = OrderedJson::object();
    for (size_t index = 0; index < names.size(); ++index) {
      if (!cells[index].empty()) AddNewField(filled, names[index], true);
    }
    counts.Add(OutcomeOfWritten(filled));
  }
  return counts;
}

bool WrittenBytes::AtEnd() {
  if (unused_.empty()) unused_ = bytes_.Read();
  return unused_.empty();
}

std::string_view WrittenBytes::Take(size_t most) {
  if (AtEnd()) return {};
  const std::string_view piece = unused_.substr(0, most);
  unused_.remove_prefix(piece.size());
  return piece;
}

WrittenBytes::Match WrittenBytes::Expect(std::string_view expected) {
  while (!expected.empty()) {
    const std::string_view piece = Take(expected.size());
    if (piece.empty()) return Match::kEnded;
    if (!expected.starts_with(piece)) return Match::kDifferent;
    expected.remove_prefix(piece.size());
  }
  return Match::kSame;
}

bool WrittenBytes::AppendLine(std::string& out) {
  while (!AtEnd()) {
    const size_t end = unused_.find('\n');
    out += Take(end == std::string_view::npos ? end : end + 1);
    if (end != std::string_view::npos) return true;
  }
  return false;
}

}  // namespace xiyi::rows
