#include "service/report/summary.h"

#include <algorithm>
#include <set>

#include "base/format.h"
#include "files/rows/messages.h"

namespace xiyi::report {
namespace {

constexpr size_t kMostSheetColumns = 12;
constexpr size_t kMostFailuresListed = 200;
// A name, its rows and their share come first.
constexpr size_t kFirstSheetColumn = 3;
// Past the tables and the charts.
constexpr size_t kChoicesColumn = 40;

rows::Cell CountCell(size_t count) { return rows::CellOfText(std::to_string(count)); }

rows::Cell ShareCell(size_t count, size_t total) {
  if (total == 0) return {};
  return {.kind = rows::Cell::Kind::kNumber,
          .text = "100%",
          .number = static_cast<double>(count) / static_cast<double>(total),
          .format = "0.0%"};
}

}  // namespace

Summary::Summary(const Report& report, const AddedColumns& added, const Wording& words,
                 std::vector<std::string> sheets)
    : report_(report), added_(added), words_(words), tasks_(report.tasks.size()) {
  if (sheets.size() > 1 && sheets.size() <= kMostSheetColumns) sheets_ = std::move(sheets);
}

void Summary::CountRow(Count& count, size_t sheet) const {
  ++count.rows;
  count.by_sheet.resize(sheets_.size());
  if (!sheets_.empty()) ++count.by_sheet[sheet];
}

void Summary::Add(const RowResult& result, size_t sheet, const Table::Part& source) {
  CountRow(all_, sheet);
  if (result.blank) return CountRow(blank_, sheet);
  if (result.doubtful) CountRow(doubtful_, sheet);
  if (!result.error.empty()) {
    CountRow(failed_, sheet);
    if (failures_.size() < kMostFailuresListed) {
      const std::string_view start = rows::Excerpt(result.error);
      std::string cause = Formatted("{}{}", start, start.size() < result.error.size() ? "…" : "");
      failures_.push_back({source.sheet, source.last_row + 1, std::move(cause)});
    }
  } else if (!std::ranges::all_of(result.tasks, &TaskAnswer::answered)) {
    CountRow(not_run_, sheet);
  }
  for (size_t index = 0; index < tasks_.size(); ++index) {
    const TaskAnswer& answer = result.tasks[index];
    if (!answer.answered) continue;
    TaskCounts& counts = tasks_[index];
    ++counts.answered;
    const Task& task = report_.tasks[index].task;
    if (task.kind() == TaskKind::kClassify) AddClasses(answer, task.multi(), sheet, counts);
    std::set<std::string> seen;
    for (const OrderedJson* span : answer.spans) {
      const std::string label = MemberOf(*span, "type");
      ++counts.top[label].spans;
      if (seen.insert(label).second) CountRow(counts.top[label], sheet);
    }
  }
}

void Summary::AddClasses(const TaskAnswer& answer, bool multi, size_t sheet,
                         TaskCounts& counts) const {
  if (answer.paths.empty()) return CountRow(counts.top[""], sheet);
  std::set<std::string> seen;
  for (const ClassPath& path : std::span(answer.paths).first(multi ? answer.paths.size() : 1)) {
    if (seen.insert(path.front()).second) CountRow(counts.top[path.front()], sheet);
    CountRow(counts.paths[ModelCell({&path, 1})], sheet);
  }
}

void Summary::Write(workbook::Worksheet& sheet) {
  sheet.HideGrid();
  sheet.Write({0, 0}, words_.title, workbook::Look::kTitle);
  sheet.Write(
      {1, 0},
      Formatted("{} {}{}", words_.legend, report_.doubtful_below, words_.chinese ? "。" : "."),
      workbook::Look::kNote);
  next_row_ = 3;
  std::vector<Line> lines = {{std::string(words_.all_rows), all_},
                             {std::string(words_.doubtful_rows), doubtful_},
                             {std::string(words_.failed_rows), failed_}};
  if (blank_.rows > 0) lines.emplace_back(words_.blank_rows, blank_);
  if (not_run_.rows > 0) lines.emplace_back(words_.rows_not_run, not_run_);
  WriteTable(sheet, words_.overview, "", lines, all_.rows);
  for (size_t task = 0; task < tasks_.size(); ++task) WriteTask(sheet, task);
  WriteFailures(sheet);
}

void Summary::WriteTask(workbook::Worksheet& sheet, size_t task) {
  TaskCounts& counts = tasks_[task];
  const std::string title = TitleOf(report_.tasks[task]);
  const std::vector<Label>& labels = report_.tasks[task].task.labels();
  const std::span<const LabelColumns> columns = added_.LabelsOf(task);
  std::vector<Line> lines;
  for (size_t index = 0; index < labels.size(); ++index) {
    const auto node = counts.top.extract(labels[index].name);
    lines.emplace_back(columns.empty() ? labels[index].name : columns[index].name(),
                       node ? node.mapped() : Count());
  }
  if (!columns.empty()) {
    return WriteChartedTable(sheet, title, words_.label_name, std::move(lines), counts.answered);
  }
  // No class, and any that a person made up.
  for (const auto& [name, count] : counts.top) {
    lines.emplace_back(name.empty() ? words_.no_class : name, count);
  }
  WriteChartedTable(sheet, title, words_.class_name, std::move(lines), counts.answered);
  if (std::ranges::all_of(labels, [](const Label& label) { return label.children.empty(); }))
    return;
  WriteChartedTable(sheet, Formatted("{} {}", title, words_.subclasses), words_.class_name,
                    {counts.paths.begin(), counts.paths.end()}, counts.answered);
}

size_t Summary::WriteTable(workbook::Worksheet& sheet, std::string_view heading,
                           std::string_view what, const std::vector<Line>& lines, size_t total) {
  const bool has_spans = what == words_.label_name;
  sheet.Write({next_row_++, 0}, heading, workbook::Look::kHeading);
  std::vector<std::string_view> header = {what, words_.rows, words_.share};
  header.insert(header.end(), sheets_.begin(), sheets_.end());
  if (has_spans) header.push_back(words_.spans);
  for (size_t column = 0; column < header.size(); ++column) {
    sheet.Write({next_row_, column}, header[column],
                column == 0 ? workbook::Look::kHeader : workbook::Look::kNumbersHeader);
  }
  const size_t first = ++next_row_;
  for (const auto& [name, count] : lines) {
    const size_t row = next_row_++;
    sheet.Write({row, 0}, name);
    sheet.Write({row, 1}, CountCell(count.rows));
    sheet.Write({row, 2}, ShareCell(count.rows, total));
    for (size_t index = 0; index < sheets_.size(); ++index) {
      sheet.Write({row, kFirstSheetColumn + index},
                  CountCell(count.by_sheet.empty() ? 0 : count.by_sheet[index]));
    }
    if (has_spans) sheet.Write({row, header.size() - 1}, CountCell(count.spans));
  }
  ++next_row_;
  return first;
}

void Summary::WriteChartedTable(workbook::Worksheet& sheet, std::string_view heading,
                                std::string_view what, std::vector<Line> lines, size_t total) {
  constexpr size_t kMostBars = 20;
  // The title's and the margins'.
  constexpr size_t kRowsBesideBars = 5;
  std::ranges::stable_sort(lines, std::greater(),
                           [](const Line& line) { return line.second.rows; });
  const size_t top = next_row_;
  const size_t first = WriteTable(sheet, heading, what, lines, total);
  // One bar compares nothing.
  if (lines.size() < 2 || total == 0) return;
  const size_t bars = std::min(lines.size(), kMostBars);
  const size_t rows = bars + kRowsBesideBars;
  sheet.AddBarChart({top, kFirstSheetColumn + sheets_.size() + 2}, rows, {top, 0},
                    {{first, 0}, bars}, {{first, 1}, bars});
  next_row_ = std::max(next_row_, top + rows + 1);
}

void Summary::WriteFailures(workbook::Worksheet& sheet) {
  if (failures_.empty()) return;
  sheet.Write({next_row_++, 0}, words_.failed_rows, workbook::Look::kHeading);
  sheet.Write({next_row_, 0}, words_.source_sheet, workbook::Look::kHeader);
  sheet.Write({next_row_, 1}, words_.source_row, workbook::Look::kHeader);
  sheet.Write({next_row_++, 2}, words_.cause, workbook::Look::kHeader);
  for (const Failure& failure : failures_) {
    sheet.Write({next_row_, 0}, failure.sheet->name());
    sheet.Write({next_row_, 1}, std::to_string(failure.row));
    sheet.Write({next_row_++, 2}, failure.cause, workbook::Look::kNote);
  }
  if (failed_.rows > failures_.size()) {
    sheet.Write({next_row_++, 0}, words_.more_failures, workbook::Look::kNote);
  }
}

workbook::Run Summary::WriteChoices(workbook::Worksheet& sheet,
                                    std::span<const std::string> choices) {
  const workbook::Run run{{choices_written_, kChoicesColumn}, choices.size()};
  for (const std::string& choice : choices)
    sheet.Write({choices_written_++, kChoicesColumn}, choice);
  sheet.HideColumn(kChoicesColumn);
  return run;
}

}  // namespace xiyi::report
