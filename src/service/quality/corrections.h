#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "files/rows/reader.h"
#include "xiyi/examples.h"
#include "xiyi/task.h"

// xiyi's own output as examples, once a person has typed over some of its classes. The rest are the
// model's answers, which must not pass for the person's.
namespace xiyi::quality {

// As ExampleFile::sheet. No sheet can have this name.
inline constexpr std::string_view kAllSheets = "*";

struct ExampleSource {
  rows::InputOptions input;  // All the sheets of an output, unless the file names one.
  std::vector<std::string> classifications{};  // Those whose answers it holds as a workbook does.
  bool is_csv_output = false;                  // It has `label`, and the answer in `results`.

  bool is_output() const { return is_csv_output || !classifications.empty(); }
};

// Reads the file's headers. One that cannot be read counts as no output.
ExampleSource SurveyExamples(const ExampleFile& file);

// The classification that is `task`: the only one, or the only one whose answers are its classes.
// Throws Error(kInvalidArgument) if there is no such one.
std::string ClassificationOf(const ExampleSource& source, const Task& task);

// Whether a row has the model's answer for the classification `name`.
bool HasModelAnswer(const rows::Row& row, std::string_view name);

// These give labels only to a row that a person has changed or marked as checked. The labels are
// as typed, and may not be the task's. The first throws if its levels' cells contradict each other.
Example ReadWorkbookRow(const rows::Row& row, std::string_view name, const Task& task);
Example ReadCsvOutputRow(const rows::Row& row, const Task& task);

}  // namespace xiyi::quality
