#include "service/report/nested_sheets.h"

#include <algorithm>

namespace xiyi::report {

NestedSheets::NestedSheets(const Report& report, const Wording& words,
                           std::optional<std::string> id_column, const NameSet& text_columns)
    : report_(report), words_(words), has_id_(id_column.has_value()) {
  NameSet taken = text_columns;
  for (const std::string_view name : {words.source_sheet, words.source_row}) {
    source_columns_.emplace_back(name);
    taken.Add(name);
  }
  if (id_column) source_columns_.push_back(taken.AddUnique(*id_column));
  for (size_t index = 0; index < report.tasks.size(); ++index) {
    const Task& task = report.tasks[index].task;
    if (task.kind() != TaskKind::kExtract) continue;
    for (const Label& label : task.labels()) Add(index, {&label}, taken);
  }
}

void NestedSheets::Add(size_t task, std::vector<const Label*> path, const NameSet& taken) {
  const std::vector<Label>& children = path.back()->children;
  if (children.empty()) return;
  Nested nested{task, path};
  NameSet own = taken;
  const auto add = [&](const Label& label) {
    nested.labels.push_back(
        NameLabel(label, words_.extracted, report_.tasks[task].conversation, words_, own));
  };
  for (const Label* label : path) add(*label);
  std::ranges::for_each(children, add);
  sheets_.push_back(std::move(nested));
  path.emplace_back();
  for (const Label& child : children) {
    path.back() = &child;
    Add(task, path, taken);
  }
}

std::vector<std::string> NestedSheets::names() const {
  std::vector<std::string> names;
  names.reserve(sheets_.size());
  for (const Nested& nested : sheets_) names.push_back(nested.path.back()->name);
  return names;
}

void NestedSheets::AddTo(workbook::Workbook& book) {
  for (Nested& nested : sheets_) {
    Cells header;
    std::vector<Visibility> visibility;
    for (const LabelColumns& label : nested.labels) {
      for (const AddedColumn& column : label.columns()) {
        header.push_back({rows::TextCell(column.name), workbook::Look::kAddedHeader});
        visibility.push_back(column.visibility);
      }
    }
    for (const std::string& name : source_columns_) {
      header.push_back({rows::TextCell(name), workbook::Look::kHeader});
    }
    nested.table.emplace(book, book.AddSheet(nested.path.back()->name))
        .WriteHeader(std::move(header), std::move(visibility));
  }
}

void NestedSheets::Write(const RowResult& result, const Table::Part& source, const rows::Cell& id) {
  if (sheets_.empty()) return;
  Cells where = {{rows::TextCell(source.sheet->name())},
                 {rows::CellOfText(std::to_string(source.last_row + 1))}};
  if (has_id_) where.push_back({id});
  for (Nested& nested : sheets_) WriteSpans(nested, result.tasks[nested.task].spans, 0, {}, where);
}

void NestedSheets::WriteSpans(Nested& nested, const std::vector<const OrderedJson*>& spans,
                              size_t depth, const Cells& before, const Cells& source) const {
  for (const OrderedJson* span : spans) {
    if (MemberOf(*span, "type") != nested.path[depth]->name) continue;
    Cells cells = before;
    nested.labels[depth].AppendCells({&span, 1}, report_.doubtful_below, cells);
    const std::vector<const OrderedJson*> children = ChildrenOf(*span);
    if (depth + 1 < nested.path.size()) {
      WriteSpans(nested, children, depth + 1, cells, source);
      continue;
    }
    for (const LabelColumns& child : std::span(nested.labels).subspan(depth + 1)) {
      child.AppendCells(children, report_.doubtful_below, cells);
    }
    cells.insert(cells.end(), source.begin(), source.end());
    nested.table->WriteData(cells);
  }
}

void NestedSheets::Finish() {
  for (Nested& nested : sheets_) nested.table->Finish();
}

}  // namespace xiyi::report
