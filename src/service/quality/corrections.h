#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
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

// Notes the classifications among a sheet's columns. Returns where the first one is.
std::optional<size_t> NoteAnswerColumns(const std::vector<std::string>& columns,
                                        ExampleSource& source);

// Reads the file's headers. One that cannot be read counts as no output. Unless `file` names the
// text's columns, those of an output workbook are the ones that it was made from.
ExampleSource SurveyExamples(const ExampleFile& file);

// The classification that is `task`: the only one, or the only one whose answers are its classes.
// Throws Error(kInvalidArgument) if there is no such one.
std::string ClassificationOf(const ExampleSource& source, const Task& task);

// Whether a row has the model's answer for the classification `name`.
bool HasModelAnswer(const rows::Row& row, std::string_view name);

struct ReviewedRow {
  enum class Verdict { kUntouched, kConfirmed, kCorrected };

  // Its labels are as typed, and may not be the task's. An untouched row has the model's.
  Example example;
  Verdict verdict = Verdict::kConfirmed;
  float confidence = 0;
  // Set if an example or the upstream had answered the row: the labels that it was written with.
  // Such a row counts as corrected even if they still stand, since the model may have been wrong.
  std::optional<std::vector<std::string>> given{};
};

// The first throws if the cells of a row's levels contradict each other.
ReviewedRow ReadWorkbookRow(const rows::Row& row, std::string_view name, const Task& task);
ReviewedRow ReadCsvOutputRow(const rows::Row& row, const Task& task);

// Corrections are all rows that the model got wrong. Alone, they teach that it is always wrong, and
// with two classes every answer is turned round. All the untouched rows would bury them instead. So
// this picks a few untouched rows for each correction, less those that a person has confirmed.
class Counterweight {
 public:
  // `key` tells texts apart and orders them at random. Rows without labels do not count.
  void Add(uint64_t key, const ReviewedRow& row);

  // The surer half of a sample, within each answer, so that the classes keep their shares.
  std::map<uint64_t, Example> Rows() &&;

 private:
  std::map<uint64_t, ReviewedRow> untouched_;
  size_t confirmed_ = 0;
  size_t corrected_ = 0;
};

}  // namespace xiyi::quality
