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
  WorkbookOutput(Input& input, const Output& output, std::span<const service::TaskEntry> tasks);

  // For --resume: whether an earlier run has answered all these rows. Throws if that run finished
  // with other settings.
  bool IsComplete(const OrderedJson& settings) const;

  // What it is given for a row is what the server gives for named tasks. Its Finish() writes the
  // workbook. A row's answers also depend on its `today_column`.
  std::unique_ptr<rows::Writer> OpenWriter(rows::OutputOptions options,
                                           std::optional<std::string> today_column) const;

 private:
  class Journal;

  const Input& input_;
  const Output& output_;
  fs::path path_;  // With links followed.
  std::unique_ptr<File> copy_of_input_;
  report::Report report_;
};

}  // namespace xiyi::cli
