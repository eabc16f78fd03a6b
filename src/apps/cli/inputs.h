#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "apps/cli/options.h"
#include "files/rows/reader.h"
#include "service/quality/labelled.h"
#include "service/tasks.h"
#include "xiyi/task.h"

// Groups of options that several subcommands take, and the reading of what they name.
namespace xiyi::cli {

struct TaskOptions {
  // Returns the group, of which one option is required. `classes` adds --labels and --multi.
  CLI::App& AddTo(CLI::App& command, bool classes);
  bool given() const { return task || task_file || schema || labels; }
  // `kind` is what a bare schema means without --multi. Both tell how a description was read, and
  // the second throws if it has several questions.
  std::vector<Question> ReadAll(TaskKind kind) const;
  Task Read(TaskKind kind) const;

  std::optional<std::string> task;
  std::optional<std::string> task_file;
  std::optional<std::string> schema;
  std::optional<std::string> labels;
  bool multi = false;
  const CLI::App* owner = nullptr;  // Its options say where the model for free wording is.
};

// A text on the command line, or --input.
struct Input {
  // Whether --input may name several files or a folder, and --all-sheets is offered.
  enum class Several { kAllowed, kRefused };

  void AddTo(CLI::App& command, Several several = Several::kAllowed);
  std::unique_ptr<rows::Reader> Open() const;
  // See InputOptions::as_stored.
  std::unique_ptr<rows::Reader> OpenAsStored() const;

  bool takes_several_texts = false;  // Set it before AddTo.
  std::optional<std::string> text;
  std::vector<std::string> more_texts;
  rows::InputOptions file;
};

// Adds the option `names` for a file of rows, and those that say how to read it.
CLI::Option* AddRowFile(CLI::App& command, const std::string& names, const std::string& help,
                        rows::InputOptions& input);
std::unique_ptr<rows::Reader> OpenRows(const rows::InputOptions& input);
std::unique_ptr<rows::Reader> OneRow(std::string text, size_t line);

// The column that `flag` names. Throws if the input's columns are known and lack it.
std::optional<std::string> ReadColumnOption(const CLI::App& command, std::string_view flag,
                                            const rows::Reader& reader);
// Null if there is none.
const OrderedJson* FindField(const rows::Row& row, const std::string& column);

// Whether `path`, where "-" is standard input, is a pipe or a terminal.
bool IsStream(const std::string& path);
// By any name, and even if it does not exist yet. "-" is standard input.
bool IsSameFile(const std::string& a, const std::string& b);
// In any letter case.
bool HasExtension(const std::string& path, std::initializer_list<const char*> extensions);

// The group "Analysis", and the analyzer's options.
void AddAnalysisOptions(CLI::App& command);
// With those of the group "Examples" if the command has it, but without the examples themselves.
// They overrule `options`, and a `today` of "now" becomes a date.
Options ReadAnalysisOptions(const CLI::App& command, Options options = {});

// The group "Examples": --examples, --label-column, --nearest, --ask-below and --save-examples.
// Call it after the input's options and the analysis's have been added.
void AddExampleOptions(CLI::App& command);
// The paths and sheets that --examples names, unchecked.
std::vector<ExampleFile> NamedExampleFiles(const CLI::App& command);
bool ExamplesNameInput(const CLI::App& command, const rows::InputOptions& input);

// A scored input has the --label-column itself, and is never among the files of examples.
enum class InputRole { kAnalysed, kScored };
// The files of --examples, each with those of the input's settings that fit it. Throws if one
// cannot be opened, or could not be read again.
std::vector<ExampleFile> ReadExampleFiles(const CLI::App& command, const rows::InputOptions& input,
                                          InputRole role = InputRole::kAnalysed);
// A named task's own examples. An output among them gets the input's --column if it has those
// columns, and the file of `save_examples` is left out until something has been saved.
Examples OwnExamplesForRun(const Options& options, const rows::InputOptions& input);
// The task's faults, naming what is wrong with each row, as a server's log must not.
std::vector<std::string> QuotedFaults(const service::BoundTask& task);
// The only file of examples may be that of --save-examples, which has none to show on a first run.
inline Options WithoutIdleNearest(Options options) {
  if (options.examples.empty()) options.nearest = 0;
  return options;
}
// An export may have a column 类别 about something else. If the input is among those files and its
// classes do not fit the task, only its texts count.
Examples FitInputToTask(const Examples& examples, const rows::InputOptions& input,
                        const Task& task);
// For quality::TaskOfAnswers. A model's rows come last, so that saving more changes no task.
std::vector<quality::LabelledRow> LabelledRowsOf(const std::vector<ExampleFile>& files);
// One line on what service::ReadExamples gave. `name` tells the task from others.
void TellOfExamples(const std::vector<Example>& examples, const Task& task,
                    std::string_view name = {});

// Those of a call, in the group "Translation", and the translator's options.
void AddTranslationOptions(CLI::App& command);
TranslationOptions ReadTranslationOptions(const CLI::App& command);
// Checks the languages as far as that needs no model, and then reads --glossary for them.
void ResolveLanguages(const CLI::App& command, const TranslatorConfig& config,
                      TranslationOptions& options);

// Throws if an option of the group was given. The message is its name and then `predicate`.
void RefuseOptions(const CLI::App& group, std::string_view predicate);

}  // namespace xiyi::cli
