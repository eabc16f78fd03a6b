#pragma once

#include <optional>
#include <span>
#include <vector>

#include "apps/cli/eval_report.h"
#include "apps/cli/inputs.h"
#include "apps/cli/output.h"
#include "service/quality/labelled.h"
#include "service/quality/scoreboard.h"

// What `eval` and `finetune` share.
namespace xiyi::cli {

// Reads labelled files and scores models on them. A faulty row is reported and left out.
class Evaluation {
 public:
  // Adds its options. `names` are those of the file's.
  Evaluation(CLI::App& command, const std::string& names);

  // How Read() fits rows to a model that has labels of its own.
  struct OwnLabels {
    Task task;
    std::function<void(const rows::Reader&)> open;
    // Called before a row's answers are read, and the other one after.
    std::function<std::optional<std::string>(rows::Row&)> take_pair;
    std::function<void(quality::LabelledRow&)> name_classes;
  };
  void UseOwnLabels(OwnLabels own) { task_ = own_.emplace(std::move(own)).task; }

  // The files in which it would look for the task of the rows in `path`.
  std::vector<NamedFile> TaskFilesBeside(const std::string& path) const;
  // The rows, each with its task. The first file settles the task of all. Throws if none is sound.
  std::vector<quality::LabelledRow> Read(const std::string& path);
  // A row that a person labelled among the examples is left out, since it would score itself.
  OrderedJson Score(const Config& config, std::span<const quality::LabelledRow> rows);

  TaskOptions task_options;
  rows::InputOptions input;
  Format format = Format::kAuto;
  size_t mistakes = 10;
  double target_precision = quality::Scoreboard::kUsualPrecision;
  Examples examples;
  RowMessages faults;

 private:
  Task ChooseTask(const std::string& path, std::span<const quality::LabelledRow> rows) const;

  const CLI::App& command_;
  std::string label_column_;
  std::optional<Task> task_;
  std::optional<OwnLabels> own_;
};

// Takes what --to and --from leave open from the NAME.schema.json beside a file of rows, if that
// names a source and a target language.
void ReadLanguagesBeside(const std::string& rows_path, TranslationOptions& options);

// The report of `eval` on the user's own model that `config` names.
OrderedJson ScoreOwnModel(const CLI::App& command, const Config& config, Evaluation& evaluation);

// The report of `eval --to`, on the evaluation's input.
OrderedJson ScoreTranslator(const CLI::App& command, TranslationOptions options,
                            Evaluation& evaluation);

}  // namespace xiyi::cli
