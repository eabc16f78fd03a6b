#include "service/report/report.h"

#include <algorithm>
#include <deque>

#include "base/error.h"
#include "files/rows/xlsx/properties.h"
#include "service/report/copied_sheet.h"
#include "service/report/nested_sheets.h"
#include "service/report/summary.h"

namespace xiyi::report {
namespace {

using Role = rows::Row::Role;
using Sheets = std::vector<std::shared_ptr<const rows::Sheet>>;

const Wording& WordingOf(const Report& report) {
  return std::ranges::any_of(report.tasks, IsInChinese) ? kChinese : kEnglish;
}

// The first column of the analysed sheets, if they agree on it and it is not the text.
std::optional<std::string> IdColumnOf(const Sheets& sheets) {
  std::optional<std::string> id;
  for (const auto& sheet : sheets) {
    if (!sheet->left_out.empty()) continue;
    if (sheet->columns.size() < 2) return std::nullopt;
    const std::string& first = sheet->columns.front();
    const bool is_text = first == "text" || std::ranges::count(sheet->text_columns, first) > 0;
    if (is_text || id.value_or(first) != first) return std::nullopt;
    id = first;
  }
  return id;
}

NameSet TextColumnsOf(const Sheets& sheets) {
  NameSet names;
  for (const auto& sheet : sheets) {
    for (const std::string& name : sheet->text_columns) names.Add(name);
  }
  return names;
}

// As --column takes them. Empty unless the analysed sheets agree on them, and they keep their
// names.
std::string CommonTextColumns(const Sheets& sheets, const AddedColumns& added) {
  std::optional<std::string> common;
  for (const auto& sheet : sheets) {
    if (!sheet->left_out.empty()) continue;
    std::string joined;
    for (const std::string& name : sheet->text_columns) {
      if (added.Reserves(name)) return {};
      joined.append(joined.empty() ? "" : ",").append(name);
    }
    if (common.value_or(joined) != joined) return {};
    common = std::move(joined);
  }
  return common.value_or("");
}

// Whether a sheet is called `wanted`, or that with a number after it.
bool IsNamedAfter(const std::string& sheet, std::string_view wanted) {
  constexpr size_t kNumbersTried = 20;
  workbook::SheetNames names;
  for (size_t tried = 0; tried < kNumbersTried; ++tried) {
    if (names.Take(wanted) == sheet) return true;
  }
  return false;
}

// The names of the input's sheets that an earlier run made, and this one makes again. A person's
// own sheet may have such a name, so they are told by their first row.
std::set<std::string> FindEarlierSheets(const Report& report, const Sheets& sheets,
                                        const NestedSheets& nested) {
  const Wording& words = WordingOf(report);
  std::vector<std::string> wanted = nested.names();
  wanted.emplace_back(words.summary);
  std::set<std::string> unseen;
  bool has_output = false;
  for (const auto& sheet : sheets) {
    const auto names_it = [&](const std::string& name) { return IsNamedAfter(sheet->name, name); };
    has_output |= IsEarlierOutput(NameSet(sheet->columns));
    if (has_output && std::ranges::any_of(wanted, names_it)) unseen.insert(sheet->name);
  }
  std::set<std::string> found;
  if (unseen.empty()) return found;
  const std::unique_ptr<rows::Reader> reader = report.open_input();
  for (rows::Row row; !unseen.empty() && reader->Next(row);) {
    if (row.role == Role::kSheet || unseen.erase(row.sheet->name) == 0) continue;
    const auto has = [&](std::string_view text) {
      return std::ranges::count(row.cells, text, &rows::Cell::text) > 0;
    };
    if (has(words.title) || (has(words.source_sheet) && has(words.source_row))) {
      found.insert(row.sheet->name);
    }
  }
  return found;
}

void AddDropDowns(const std::deque<CopiedSheet>& copies, const AddedColumns& added,
                  Summary& summary, workbook::Worksheet& summary_sheet) {
  for (size_t index = 0; index < added.columns().size(); ++index) {
    const AddedColumn& column = added.columns()[index];
    if (column.choices.empty()) continue;
    std::optional<workbook::Run> listed;
    if (!workbook::Worksheet::CanList(column.choices)) {
      listed = summary.WriteChoices(summary_sheet, column.choices);
    }
    for (const CopiedSheet& copy : copies) {
      for (const auto& [sheet, header_row, last_row] : copy.table().parts()) {
        if (last_row == header_row) continue;
        const workbook::Run cells{{header_row + 1, *copy.first_added() + index},
                                  last_row - header_row};
        listed ? sheet->AddDropDown(cells, summary_sheet, *listed, column.only_choices)
               : sheet->AddDropDown(cells, column.choices, column.only_choices);
      }
    }
  }
}

}  // namespace

void CheckColumns(const Report& report) {
  const AddedColumns added(report, WordingOf(report), report.open_input()->sheets());
}

Written WriteWorkbook(const Report& report, const fs::path& path) {
  const Wording& words = WordingOf(report);
  const std::unique_ptr<rows::Reader> reader = report.open_input();
  const Sheets sheets = reader->sheets();
  const AddedColumns added(report, words, sheets);
  NestedSheets nested(report, words, IdColumnOf(sheets), TextColumnsOf(sheets));
  const std::set<std::string> earlier = FindEarlierSheets(report, sheets, nested);

  workbook::Workbook book(path, {std::string(words.overflow),
                                 {std::string(words.source_sheet), std::string(words.cell),
                                  std::string(words.rest_of_text)}});
  std::deque<CopiedSheet> copies;
  // For each of the input's sheets: its copy, and its place among those that are analysed.
  std::vector<std::pair<CopiedSheet*, size_t>> places;
  std::vector<std::string> analysed;
  for (const auto& sheet : sheets) {
    CopiedSheet*& copy = places.emplace_back(nullptr, analysed.size()).first;
    if (earlier.contains(sheet->name)) continue;
    copy = &copies.emplace_back(book, sheet->name.empty() ? words.results : sheet->name, *sheet,
                                added, words);
    if (sheet->left_out.empty()) analysed.push_back(copy->table().parts().front().sheet->name());
  }
  nested.AddTo(book);
  workbook::Worksheet& summary_sheet = book.AddSmallSheet(words.summary);
  book.SetProperty(rows::xlsx::kSummarySheetProperty, summary_sheet.name());
  book.SetProperty(rows::xlsx::kTextColumnsProperty, CommonTextColumns(sheets, added));
  Summary summary(report, added, words, std::move(analysed));

  Written written;
  size_t sheets_begun = 0;
  size_t unread = 0;
  for (rows::Row row; reader->Next(row);) {
    if (row.role == Role::kSheet) ++sheets_begun;
    if (sheets_begun == 0) Invalid("the input of a workbook must be read as stored");
    const auto [copy, place] = places.at(sheets_begun - 1);
    if (row.role != Role::kData) {
      if (copy != nullptr && row.role != Role::kSheet) copy->Write(row, nullptr);
      unread += row.error.empty() ? 0 : 1;
      continue;
    }
    const RowAnswers answers = report.answers_of(written.rows++, row);
    if (copy == nullptr) continue;
    const RowResult result = ReadResult(report, row, answers);
    copy->Write(row, &result);
    const Table::Part& source = copy->table().parts().back();
    const size_t first = row.sheet->positions.empty() ? 0 : row.sheet->positions.front();
    nested.Write(result, source, first < row.cells.size() ? row.cells[first] : rows::Cell());
    summary.Add(result, place, source);
  }

  for (CopiedSheet& copy : copies) copy.Finish();
  nested.Finish();
  summary.Write(summary_sheet);
  AddDropDowns(copies, added, summary, summary_sheet);
  written.failed_rows = summary.failed_rows();
  written.warnings = book.Close();
  for (const CopiedSheet& copy : copies) {
    const std::span<const Table::Part> parts = copy.table().parts();
    if (parts.size() == 1) continue;
    written.warnings.push_back(
        Formatted("the rows do not fit in one sheet, and go on in \"{}\"", parts[1].sheet->name()));
  }
  if (unread > 0) {
    written.warnings.push_back(
        Formatted("rows that are not analysed, and could not be copied whole: {}", unread));
  }
  return written;
}

}  // namespace xiyi::report
