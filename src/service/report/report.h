#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/file.h"
#include "base/json.h"
#include "files/rows/reader.h"
#include "xiyi/task.h"

// A user's rows and their answers as an Excel workbook. docs/output.md describes it.
namespace xiyi::report {

struct ReportTask {
  // What its answers stand under, and what its columns are named after. A lone task needs none.
  std::string name;
  Task task;
  // Whether its spans have speakers and times.
  bool conversation = false;
};

struct RowAnswers {
  // As service::AnswersJson gives it by name: {"tasks":{NAME:{"results":[…]} or {"error":…}}}, or
  // {"error":…} for the whole row. Null, or a task that is left out, means that it was not run.
  // A task's "answered_by" may also be kByModelLabelledExample.
  OrderedJson json{};
  // By the name of a classification, the classes that a person chose or confirmed, each as a whole
  // path such as "售后>退货". They are shown in place of the model's. A row that has them for all
  // its classifications is marked as checked.
  std::map<std::string, std::vector<std::string>> corrections{};
};

struct Report {
  std::vector<ReportTask> tasks;
  // Opens it with InputOptions::as_stored. It is called more than once, and must give the same
  // rows.
  std::function<std::unique_ptr<rows::Reader>()> open_input;
  // Called once for each row of data, in order, error rows included. `index` counts
  // them from 0. What it throws ends the writing, which is how to cancel it.
  std::function<RowAnswers(size_t index, const rows::Row& row)> answers_of;
  // An answer less confident than this is tinted.
  float doubtful_below = 0.7F;
  // Keys beside "tasks" in RowAnswers::json, such as "score", that each get a column of that name.
  std::vector<std::string> values{};
};

struct Written {
  size_t rows = 0;
  size_t failed_rows = 0;  // Those that could not be read, or that any task failed on.
  // What had to be moved to fit Excel's limits. They quote no cell.
  std::vector<std::string> warnings{};
};

// One line on the failures of a row's `tasks` tasks, each a task's name and its cause. It names no
// task if all failed alike.
std::string JoinFailures(std::span<const std::pair<std::string, std::string>> failures,
                         size_t tasks);

// Throws what WriteWorkbook would if the columns cannot be laid out, so that no run is in vain.
void CheckColumns(const Report& report);

// Creates or overwrites `path`, in constant memory and with unlinked files in $TMPDIR. It may take
// seconds, so keep it off an event loop. If it throws Error, the file is of no use.
Written WriteWorkbook(const Report& report, const fs::path& path);

}  // namespace xiyi::report
