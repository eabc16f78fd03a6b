#include "apps/cli/reviewed_output.h"

#include "apps/cli/console.h"
#include "apps/cli/inputs.h"
#include "base/error.h"
#include "files/rows/messages.h"
#include "files/rows/names.h"

namespace xiyi::cli {

ReviewedOutput::ReviewedOutput(const rows::InputOptions& input, std::string label_column)
    : source_(quality::SurveyExamples({input.path, input.column, "", input.sheet, input.encoding})),
      column_(std::move(label_column)) {
  const rows::InputOptions surveyed = std::exchange(source_.input, input);
  if (!HasOutputClasses()) return;
  source_.input.column = surveyed.column;
  source_.input.sheet = surveyed.sheet;
  source_.input.all_sheets = surveyed.all_sheets;
}

bool ReviewedOutput::HasOutputClasses() const {
  return column_.empty() ? source_.is_output()
                         : rows::FindName(source_.classifications, column_).has_value();
}

bool ReviewedOutput::IsOutput(const rows::Reader& reader) {
  if (!source_.is_output()) quality::NoteAnswerColumns(reader.columns(), source_);
  if (source_.is_csv_output && rows::IsSameName(column_, "label")) {
    Warn(Formatted("{} is xiyi's own output, and with --label-column every row counts as checked",
                   input().Name()));
  }
  return HasOutputClasses();
}

void ReviewedOutput::ChooseClassification(const Task& task) {
  if (task.kind() != TaskKind::kClassify) {
    Invalid("{} is xiyi's own output, of which only classes can be corrected", input().Name());
  }
  if (!column_.empty() || source_.classifications.empty()) return;
  if (source_.classifications.size() > 1 && (input().path == "-" || IsStream(input().path))) {
    Invalid("choose one of {} with --label-column", rows::QuotedList(source_.classifications));
  }
  column_ = quality::ClassificationOf(source_, task);
}

std::optional<quality::LabelledRow> ReviewedOutput::Read(const rows::Row& row, const Task& task) {
  using quality::LabelledRow;
  if (!row.error.empty()) Invalid("{}", row.error);
  // A sheet of nested results may repeat the texts.
  if (!column_.empty() && !quality::HasModelAnswer(row, column_)) return std::nullopt;
  Example example = column_.empty() ? quality::ReadCsvOutputRow(row, task).example
                                    : quality::ReadWorkbookRow(row, column_, task).example;
  if (example.model_labelled || !example.labels) {
    ++others_;
    return std::nullopt;
  }
  ++reviewed_;
  LabelledRow labelled{row.line, std::move(example.text),
                       task.multi() ? LabelledRow::Form::kClasses : LabelledRow::Form::kClass};
  for (std::string& label : *example.labels) labelled.answers.push_back({std::move(label)});
  // A class that does not fit is refused here, where the row's sheet is still known.
  LabelledRow assigned = labelled;
  quality::Unasked unused;
  quality::AssignTask(assigned, task, unused);
  return labelled;
}

void ReviewedOutput::Conclude() const {
  if (reviewed_ == 0) {
    Invalid(
        "{} is xiyi's own output, and no row's class was changed or checked; correct the wrong "
        "ones and mark the right ones in the column \"checked\" (已核对), or name a column of your "
        "own classes with --label-column",
        input().Name());
  }
  Tell(Formatted(
      "{} is xiyi's own output, so only the rows that were changed or checked count: {} of {}",
      input().Name(), reviewed_, reviewed_ + others_));
}

}  // namespace xiyi::cli
