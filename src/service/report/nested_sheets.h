#pragma once

#include <optional>
#include <string>
#include <vector>

#include "service/report/added_columns.h"
#include "service/report/table.h"

namespace xiyi::report {

// A sheet for each label that has children, with a row for each of its spans.
class NestedSheets {
 public:
  // Borrows `report`. `id_column` is one of the input's, which is repeated to tell its rows by.
  // No column gets one of `text_columns` for its name, so that a later run does not read it.
  NestedSheets(const Report& report, const Wording& words, std::optional<std::string> id_column,
               const NameSet& text_columns);

  // What they would be called if no other sheet had that name.
  std::vector<std::string> names() const;

  // Call it once, before the rest.
  void AddTo(workbook::Workbook& book);
  // `source` ends with the row that `result` is of.
  void Write(const RowResult& result, const Table::Part& source, const rows::Cell& id);
  void Finish();

 private:
  struct Nested {
    size_t task = 0;
    std::vector<const Label*> path;  // From a top-level label down to its own.
    // One for each of those, and then one for each child.
    std::vector<LabelColumns> labels{};
    std::optional<Table> table{};
  };

  void Add(size_t task, std::vector<const Label*> path, const NameSet& taken);
  void WriteSpans(Nested& nested, const std::vector<const OrderedJson*>& spans, size_t depth,
                  const Cells& before, const Cells& source) const;

  const Report& report_;
  const Wording& words_;
  std::vector<std::string> source_columns_;
  bool has_id_;
  std::vector<Nested> sheets_;
};

}  // namespace xiyi::report
