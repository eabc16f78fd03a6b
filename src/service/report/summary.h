#pragma once

#include <map>
#include <string>
#include <vector>

#include "service/report/added_columns.h"
#include "service/report/table.h"

namespace xiyi::report {

// Counts the rows' answers, and then writes them as tables with charts.
class Summary {
 public:
  // Borrows the first three. `sheets` are the names of those that are analysed.
  Summary(const Report& report, const AddedColumns& added, const Wording& words,
          std::vector<std::string> sheets);

  // `sheet` is a place among those names. `source` ends with the row.
  void Add(const RowResult& result, size_t sheet, const Table::Part& source);

  void Write(workbook::Worksheet& sheet);
  // For a drop-down list that is too long to be given as it is: puts it in a hidden column.
  workbook::Run WriteChoices(workbook::Worksheet& sheet, std::span<const std::string> choices);

  size_t failed_rows() const { return failed_.rows; }

 private:
  struct Count {
    size_t rows = 0;
    size_t spans = 0;
    std::vector<size_t> by_sheet{};
  };
  using Line = std::pair<std::string, Count>;

  struct TaskCounts {
    size_t answered = 0;
    // By a top-level class or label, and by a whole path. No class is the empty name.
    std::map<std::string, Count> top{};
    std::map<std::string, Count> paths{};
  };

  struct Failure {
    const workbook::Worksheet* sheet;
    size_t row;
    std::string cause;
  };

  void CountRow(Count& count, size_t sheet) const;
  void AddClasses(const TaskAnswer& answer, bool multi, size_t sheet, TaskCounts& counts) const;
  void WriteTask(workbook::Worksheet& sheet, size_t task);
  // Returns the row of the first line.
  size_t WriteTable(workbook::Worksheet& sheet, std::string_view heading, std::string_view what,
                    const std::vector<Line>& lines, size_t total);
  void WriteChartedTable(workbook::Worksheet& sheet, std::string_view heading,
                         std::string_view what, std::vector<Line> lines, size_t total);
  void WriteFailures(workbook::Worksheet& sheet);

  const Report& report_;
  const AddedColumns& added_;
  const Wording& words_;
  std::vector<std::string> sheets_;  // Empty unless they get a column each.
  Count all_;
  Count blank_;
  Count not_run_;
  Count doubtful_;
  Count failed_;
  std::vector<TaskCounts> tasks_;
  std::vector<Failure> failures_;  // The first few.
  size_t next_row_ = 0;
  size_t choices_written_ = 0;
};

}  // namespace xiyi::report
