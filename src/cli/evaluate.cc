#include "cli/evaluate.h"

#include <unistd.h>

#include <algorithm>
#include <deque>
#include <ranges>

#include "base/error.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/pretty.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "cli/settings.h"
#include "quality/scoreboard.h"
#include "quality/tasks.h"
#include "xiyi/analyzer.h"

namespace xiyi::cli {

using quality::LabelledRow;

void Evaluation::Fault(const std::string& file, size_t line, std::string_view reason) {
  if (++faults_ <= kMostNotes) Tell(Formatted("{}line {}: {}", file, line, reason));
}

Task Evaluation::ChooseTask(const std::string& path, std::span<const LabelledRow> rows) const {
  const LabelledRow& first =
      *std::ranges::find_if(rows, [](const LabelledRow& row) { return !row.task; });
  Arguments arguments = arguments_;
  arguments.multi |= first.form == LabelledRow::Form::kClasses;
  if (arguments.HasTask()) return ReadTask(arguments, first.kind());

  const fs::path schema = fs::path(path).replace_extension(".schema.json");
  const fs::path description = fs::path(path).replace_extension(".task.txt");
  if (fs::exists(description)) {
    arguments.task_file = description;
  } else if (fs::exists(schema)) {
    arguments.schema = fs::absolute(schema);
  } else {
    Tell("no task was given, so the labels are those that the rows use");
    return quality::TaskOfAnswers(rows, arguments.multi);
  }
  Tell(Formatted("the task is in {}", arguments.task_file.value_or(schema)));
  return ReadTask(arguments, first.kind());
}

std::vector<LabelledRow> Evaluation::Read(const std::string& path) {
  rows::InputOptions input = arguments_.input;
  input.path = path;
  const std::string file = input.Name() + ", ";
  const std::unique_ptr<rows::Reader> reader = OpenRows(input);
  std::vector<LabelledRow> read;
  size_t warnings = 0;
  for (rows::Row row; reader->Next(row);) {
    if (!row.warning.empty() && ++warnings <= kMostNotes) {
      Tell(Formatted("{}line {}: warning: {}", file, row.line, row.warning));
    }
    try {
      read.push_back(quality::ReadLabelled(row, arguments_.label_column));
    } catch (const Error& error) {
      Fault(file, row.line, error.what());
    }
  }

  if (!task_ && std::ranges::any_of(read, [](const LabelledRow& row) { return !row.task; })) {
    task_ = ChooseTask(path, read);
  }
  std::vector<LabelledRow> sound;
  quality::Unasked unasked;
  for (LabelledRow& row : read) {
    try {
      if (const std::optional<Task> task = row.task ? row.task : task_)
        quality::AssignTask(row, *task, unasked);
      if (!sound.empty() && row.kind() != sound.front().kind()) {
        Fail(ErrorCode::kInvalidArgument, "one file cannot have both spans and classes");
      }
      sound.push_back(std::move(row));
    } catch (const Error& error) {
      Fault(file, row.line, error.what());
    }
  }
  for (const auto& [label, spans] : unasked | std::views::take(kMostNotes)) {
    Tell(Formatted("{}warning: the task has no label \"{}\", so its spans ({}) are left out", file,
                   label, spans));
  }
  const auto has_answers = [](const LabelledRow& row) { return !row.answers.empty(); };
  if (sound.empty() || (!unasked.empty() && std::ranges::none_of(sound, has_answers))) {
    Fail(ErrorCode::kInvalidArgument, "{} has no row that can be used", input.Name());
  }
  return sound;
}

OrderedJson Evaluation::Score(const Config& config, std::span<const LabelledRow> rows) {
  SemanticAnalyzer analyzer(config);
  if (task_) analyzer.Validate(*task_, arguments_.options);
  quality::Scoreboard board(arguments_.mistakes);
  const size_t in_flight = RowsInFlight(analyzer, config);
  std::deque<std::future<Outcome>> outcomes;
  for (size_t done = 0; done < rows.size(); ++done, outcomes.pop_front()) {
    while (outcomes.size() < std::min(in_flight, rows.size() - done)) {
      const LabelledRow& next = rows[done + outcomes.size()];
      Options options = arguments_.options;
      if (next.form == LabelledRow::Form::kQuestion) options.top = 1;
      // NOLINTNEXTLINE(bugprone-unchecked-optional-access): Read gave every row a task.
      outcomes.push_back(analyzer.Submit(next.text, *next.task, options));
    }
    Outcome outcome = outcomes.front().get();
    // Its answers then count as missed.
    if (outcome.error) Fault("", rows[done].line, outcome.error->what());
    board.Add(rows[done], std::move(outcome.results));
    ShowProgress("scoring", static_cast<double>(done) / static_cast<double>(rows.size()));
  }
  HideProgress();
  return board.Report();
}

bool WantsPrettyReport(const Arguments& arguments) {
  return arguments.format == Format::kAuto ? isatty(STDOUT_FILENO) != 0
                                           : arguments.format == Format::kPretty;
}

int Evaluate(const Arguments& arguments) {
  const Config config = ReadConfig(arguments);
  Evaluation evaluation(arguments);
  OrderedJson report = evaluation.Score(config, evaluation.Read(arguments.input.path));
  report["faulty_rows"] = evaluation.faults();
  Print(WantsPrettyReport(arguments) ? DescribeReport(report) : ToJsonLine(report) + "\n");
  return evaluation.faults() == 0 ? 0 : kFailed;
}

}  // namespace xiyi::cli
