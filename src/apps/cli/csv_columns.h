#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/json.h"
#include "service/analysis.h"
#include "service/named_tasks.h"
#include "xiyi/result.h"

// The columns that tasks add to CSV, and their outcomes' cells in them.
namespace xiyi::cli {

class TaskColumns {
 public:
  // `conversation` is whether any row may be one.
  TaskColumns(Task task, const Options& options, bool conversation);

  // They end with "error".
  const std::vector<std::string>& columns() const { return columns_; }
  // The values, currencies, speakers and times of the labels that can have them.
  const std::vector<std::string>& detail_columns() const { return detail_columns_; }

  OrderedJson Cells(const Outcome& outcome, bool by_model_labelled_example = false) const;

 private:
  struct Detail {
    std::string label;
    std::string (*of)(const ExtractionResult&);
  };

  Task task_;
  std::vector<std::string> columns_;
  std::vector<std::string> detail_columns_;
  std::vector<Detail> details_;  // One for each of those.
};

// Each task's columns with its name before them, and then one "error". A classification has the
// columns that it has in a workbook, so that corrections are told from the model's answers.
class NamedTaskColumns {
 public:
  NamedTaskColumns(std::span<const service::TaskEntry> tasks, bool conversation);

  const std::vector<std::string>& columns() const { return columns_; }
  // Without "error". `analyses` is of one text.
  OrderedJson Cells(const service::Analyses& analyses) const;

 private:
  struct Own {
    TaskColumns columns;
    size_t first = 0;  // Among all the columns.
    size_t levels =
        0;  // Of classes, whose columns come first, then the confidence and the model's.
    std::vector<std::string> keys{};  // What TaskColumns calls each of the rest.
  };

  std::vector<Own> tasks_;
  std::vector<std::string> columns_;
};

}  // namespace xiyi::cli
