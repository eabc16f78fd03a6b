#include "translation/glossary_rows.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text/unicode.h"
#include "files/rows/csv_grammar.h"
#include "files/rows/names.h"

namespace xiyi::translation {
namespace {

void CheckSize(size_t bytes) {
  constexpr size_t kMostMegabytes = 64;
  if (bytes <= kMostMegabytes << 20) return;
  Fail(ErrorCode::kLimitExceeded, "it is longer than {} MB", kMostMegabytes);
}

bool HasExtension(const std::string& path, std::string_view extension) {
  return rows::IsSameName(fs::path(path).extension().string(), extension);
}

}  // namespace

void AddRow(size_t place, Cells cells, std::vector<Row>& table) {
  while (!cells.empty() && rows::IsBlank(cells.back())) cells.pop_back();
  if (!cells.empty()) table.push_back({place, std::move(cells)});
}

bool IsJsonFile(const std::string& path) { return HasExtension(path, ".json"); }

std::string ReadText(const std::string& path) {
  rows::TextSource file({.path = path});
  std::string text;
  for (std::string_view more = file.Read(); !more.empty(); more = file.Read()) {
    CheckSize(text.append(more).size());
  }
  return text;
}

std::vector<Row> ReadRows(const std::string& path, size_t most) {
  if (HasExtension(path, ".xlsx") || HasExtension(path, ".xls")) {
    Invalid("it is a workbook; save it as CSV UTF-8");
  }
  // No cell has this name, so the separator is the one that splits most lines.
  const rows::InputOptions options{.path = path, .column = "\x01", .max_row_bytes = 1 << 20};
  const auto records = rows::ReadCsvRecords(std::make_unique<rows::LineSource>(options),
                                            HasExtension(path, ".csv") ? ',' : '\t', options);
  std::vector<Row> table;
  size_t bytes = 0;
  for (rows::Record record; table.size() < most && records->Next(record);) {
    const auto require = [&](bool holds, std::string_view fault) {
      if (!holds) Invalid("line {}: {}", record.line, fault);
    };
    require(record.error.empty(), "the row is too long");
    require(record.warning.empty(), "a quote is not closed on its line");
    for (const std::string& cell : record.cells) {
      require(text::IsValidUtf8(cell), "it is not valid UTF-8; in Excel, save it as CSV UTF-8");
      CheckSize(bytes += cell.size() + 1);
    }
    AddRow(record.line, std::move(record.cells), table);
  }
  return table;
}

}  // namespace xiyi::translation
