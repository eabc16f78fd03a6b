#pragma once

#include <memory>
#include <optional>
#include <string>

#include "apps/cli/inputs.h"
#include "apps/cli/output.h"
#include "service/named_tasks.h"
#include "service/report/report.h"

// --output FILE.xlsx. A workbook cannot be added to, so the answers go to a journal of JSON Lines
// beside it, which --resume continues. The workbook is made from that and the input at the end.
namespace xiyi::cli {

class WorkbookOutput {
 public:
  // Throws if the workbook could not be written. An input that can be read only once is copied to a
  // temporary file, which `input` then names. Borrows `input` and `output`.
  WorkbookOutput(Input& input, const Output& output);

  // Call one of these next. Both throw if the columns cannot be laid out. See Report::values.
  void PlanColumns(std::span<const service::TaskEntry> tasks);
  void PlanColumns(std::vector<report::ReportTask> tasks, std::vector<std::string> values);

  // For --resume: whether an earlier run has answered all these rows. Throws if that run finished
  // with other settings.
  bool IsComplete(const OrderedJson& settings) const;

  // A cell that a row's answers depend on beside its text, and what the journal calls it.
  struct OtherCell {
    const char* key;
    std::optional<std::string> column;
  };

  // What it is given for a row is what the server gives for named tasks, and the values. Its
  // Finish() writes the workbook.
  std::unique_ptr<rows::Writer> OpenWriter(rows::OutputOptions options, OtherCell other) const;

 private:
  class Journal;

  const Input& input_;
  const Output& output_;
  fs::path path_;  // With links followed.
  std::unique_ptr<File> copy_of_input_;
  report::Report report_;
};

}  // namespace xiyi::cli
