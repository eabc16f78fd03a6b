// The options that name examples, and the reading of what they name.
#include <algorithm>
#include <set>

#include "apps/cli/console.h"
#include "apps/cli/inputs.h"
#include "base/error.h"
#include "base/file.h"
#include "files/rows/text_source.h"
#include "service/examples.h"
#include "service/quality/corrections.h"

namespace xiyi::cli {
namespace {

// FILE or FILE#SHEET. A file that has the whole name comes first.
ExampleFile ParseExampleName(const std::string& name) {
  std::error_code ignored;
  if (fs::exists(name, ignored)) return {name};
  for (size_t at = name.find('#'); at != std::string::npos; at = name.find('#', at + 1)) {
    const std::string path = name.substr(0, at);
    if (fs::is_regular_file(path, ignored)) return {.path = path, .sheet = name.substr(at + 1)};
  }
  return {name};
}

std::string SheetOf(const rows::InputOptions& input) {
  return input.all_sheets ? std::string(quality::kAllSheets) : input.sheet;
}

bool IsInput(const ExampleFile& file, const rows::InputOptions& input) {
  return !input.path.empty() && IsSameFile(file.path, input.path) &&
         (file.sheet.empty() || file.sheet == SheetOf(input));
}

std::unique_ptr<rows::Reader> OpenExamples(const ExampleFile& file) {
  return OpenRows(quality::SurveyExamples(file).input);
}

// The first few that can be read. Rows of JSON each have their own columns.
std::vector<rows::Row> FirstRows(const ExampleFile& file) {
  constexpr size_t kRowsSeen = 1000;
  const std::unique_ptr<rows::Reader> reader = OpenExamples(file);
  std::vector<rows::Row> sound;
  rows::Row row;
  for (size_t seen = 0; seen < kRowsSeen && reader->Next(row); ++seen) {
    if (row.error.empty()) sound.push_back(std::move(row));
  }
  return sound;
}

bool IsInAnotherEncoding(const std::string& path) {
  constexpr size_t kBytesSeen = 1 << 20;
  if (rows::IsDocuments({.path = path})) return true;  // Each file in UTF-8 is then read as that.
  if (rows::FormatOf({.path = path}) == rows::InputFormat::kXlsx) return false;
  return OpenNamedFile([&] {
    const MappedFile file(path);
    return rows::MeasureDamage(file.bytes().substr(0, kBytesSeen)) == rows::Damage::kMostly;
  });
}

// Gives a file other than the input those of the input's settings that fit it.
void AdoptSettings(ExampleFile& file, const rows::InputOptions& input) {
  if (!input.encoding.empty() && IsInAnotherEncoding(file.path)) file.encoding = input.encoding;
  if (input.column.empty()) return;
  ExampleFile named = file;
  named.column = input.column;
  try {
    const bool is_table = !OpenExamples(named)->columns().empty();
    if (is_table || !FirstRows(named).empty()) file = std::move(named);
  } catch (const Error&) {
    const std::exception_ptr lacks_column = std::current_exception();
    try {
      FirstRows(file);
    } catch (const Error&) {
      std::rethrow_exception(lacks_column);
    }
  }
}

void AdoptInputSettings(ExampleFile& file, const rows::InputOptions& input) {
  file = {file.path, input.column, "", SheetOf(input), input.encoding};
  rows::InputOptions by_name{.path = file.path, .column = file.column};
  if (input.format == rows::InputFormat::kAuto || rows::FormatOf(by_name) == input.format) return;
  Invalid("--input-format does not apply to --examples; give {} the extension of its format",
          file.path);
}

bool HasColumn(const std::vector<rows::Row>& sample, std::string_view label_column) {
  return std::ranges::any_of(
      sample, [&](const rows::Row& row) { return quality::HasAnswerColumn(row, label_column); });
}

void WarnIfWithoutClasses(const ExampleFile& file) {
  if (file.texts_only || !file.label_column.empty() || rows::IsDocuments({.path = file.path}) ||
      quality::SurveyExamples(file).is_output()) {
    return;
  }
  const std::vector<rows::Row> sample = FirstRows(file);
  if (sample.empty() || sample[0].fields.size() <= 1 || HasColumn(sample, "")) return;
  Warn(
      Formatted("{} has no column of classes, so its rows count as unlabelled; "
                "--label-column names one",
                file.path));
}

void CollectUnusedClasses(const std::vector<Label>& labels, const std::string& above,
                          const std::set<std::string>& used, std::vector<std::string>& unused) {
  for (const Label& label : labels) {
    const std::string path = above + label.name;
    CollectUnusedClasses(label.children, path + quality::kPathSeparator, used, unused);
    if (label.children.empty() && !used.contains(path)) unused.push_back(path);
  }
}

}  // namespace

void AddExampleOptions(CLI::App& command) {
  CLI::App& group = GroupOf(command, "Examples");
  group.add_option("--examples", "Rows to learn from, labelled or not. Repeat it for more files")
      ->type_name("FILE[#SHEET]")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (command.get_option_no_throw("--label-column") == nullptr) {
    group.add_option("--label-column", "The one that holds an example's class")
        ->type_name("TEXT")
        ->needs("--examples");
  }
  Options options;
  AddFlags(command, "Examples", service::LocalFieldsOf(options));
  AddSecondOpinionOptions(command);
  group.get_option("--nearest")->needs("--examples");
  // They may be meant for the examples alone. ReadExampleFiles refuses them if they are for none.
  for (const char* flag : {"--column", "--encoding"}) {
    command.get_option(flag)->remove_needs(command.get_option("--input"));
  }
}

std::vector<ExampleFile> NamedExampleFiles(const CLI::App& command) {
  std::vector<ExampleFile> files;
  if (const CLI::Option* option = command.get_option_no_throw("--examples")) {
    std::ranges::transform(option->results(), std::back_inserter(files), ParseExampleName);
  }
  return files;
}

bool ExamplesNameInput(const CLI::App& command, const rows::InputOptions& input) {
  return std::ranges::any_of(NamedExampleFiles(command),
                             [&](const ExampleFile& file) { return IsInput(file, input); });
}

std::vector<ExampleFile> ReadExampleFiles(const CLI::App& command, const rows::InputOptions& input,
                                          InputRole role) {
  const std::vector<ExampleFile> named = NamedExampleFiles(command);
  for (const char* flag : {"--column", "--encoding"}) {
    if (named.empty() && input.path.empty() && Given(command, flag)) {
      Invalid("{} requires --input or --examples", flag);
    }
  }
  const std::string label_column = Given(command, "--label-column").value_or("");
  const std::optional<std::string> saved = Given(command, "--save-examples");
  bool has_label_column = role == InputRole::kScored;
  std::vector<ExampleFile> files;
  for (ExampleFile file : named) {
    const bool is_input = IsInput(file, input);
    if (is_input && role == InputRole::kScored) continue;
    if (file.path.empty()) Invalid("--examples: the path is empty");
    if (file.path == "-" || IsStream(file.path)) {
      Invalid(
          "--examples {}: examples are read more than once, which standard input and pipes "
          "cannot be; save the rows to a file",
          file.path);
    }
    // The first run has saved nothing yet.
    if (saved && !fs::exists(file.path) && IsSameFile(file.path, *saved)) continue;
    is_input ? AdoptInputSettings(file, input) : AdoptSettings(file, input);

    const std::vector<rows::Row> sample = FirstRows(file);
    if (!label_column.empty() && HasColumn(sample, label_column)) {
      file.label_column = label_column;
      has_label_column = true;
    } else if (is_input) {
      file.texts_only = !label_column.empty();
    } else if (role == InputRole::kScored) {
      WarnIfWithoutClasses(file);
    }
    // A later row corrects an earlier one, and the input's own classes are the likeliest to be old.
    files.insert(is_input ? files.begin() : files.end(), std::move(file));
  }
  if (!label_column.empty() && !has_label_column) {
    Invalid("no file of examples has the column {}", label_column);
  }
  return files;
}

Examples OwnExamplesForRun(const Options& options, const rows::InputOptions& input) {
  std::vector<ExampleFile> files = options.examples.files();
  std::erase_if(files, [&](const ExampleFile& file) {
    return !options.save_examples.empty() && IsSameFile(file.path, options.save_examples) &&
           !fs::exists(file.path);
  });
  for (ExampleFile& file : files) {
    if (file.column.empty() && !input.column.empty() && quality::SurveyExamples(file).is_output()) {
      AdoptSettings(file, {.column = input.column});
    }
  }
  return Examples(options.examples.rows(), std::move(files));
}

std::vector<std::string> QuotedFaults(const service::BoundTask& task) {
  std::vector<std::string> faults = task.faults;
  if (faults.empty()) return faults;
  const std::vector<std::string> of_rows =
      service::ReadExamples(task.options.examples, task.task, service::Quoting::kAlsoInFaults)
          .faults;
  // Those of the rows come first.
  if (of_rows.size() <= faults.size()) std::ranges::copy(of_rows, faults.begin());
  return faults;
}

Examples FitInputToTask(const Examples& examples, const rows::InputOptions& input,
                        const Task& task) {
  std::vector<ExampleFile> files = examples.files();
  // Only now is it known whether a column has the task's name.
  for (const ExampleFile& file : files) {
    if (!IsInput(file, input)) WarnIfWithoutClasses(file);
  }
  if (files.empty() || !IsInput(files[0], input) || !files[0].label_column.empty()) return examples;
  try {
    service::ReadExamples(Examples({}, {files[0]}), task);
    return examples;
  } catch (const Error& error) {
    files[0].texts_only = true;
    // If this throws too, its classes were not the cause.
    service::ReadExamples(Examples({}, {files[0]}), task);
    Tell(Formatted("the input's own classes are not the task's, so only its texts teach ({})",
                   error.what()));
  }
  return Examples({}, std::move(files));
}

std::vector<quality::LabelledRow> LabelledRowsOf(const std::vector<ExampleFile>& files) {
  using quality::LabelledRow;
  std::vector<LabelledRow> by_people;
  std::vector<LabelledRow> by_models;
  for (const ExampleFile& file : files) {
    // A workbook's levels can be told apart only with their task.
    if (file.texts_only || !quality::SurveyExamples(file).classifications.empty()) continue;
    const std::unique_ptr<rows::Reader> reader = OpenExamples(file);
    for (rows::Row row; reader->Next(row);) {
      if (!quality::HasAnswerColumn(row, file.label_column)) continue;
      LabelledRow read;
      try {
        read = quality::ReadLabelled(row, file.label_column);
      } catch (const Error&) {
        continue;  // Binding the examples reports it.
      }
      if (read.answers.empty()) continue;
      read.task.reset();
      const bool by_model = service::IsModelLabelled(row.fields);
      // A saved answer is a list even if its task gives a text one class.
      if (by_model && read.form == LabelledRow::Form::kClasses && read.answers.size() == 1) {
        read.form = LabelledRow::Form::kClass;
      }
      (by_model ? by_models : by_people).push_back(std::move(read));
    }
  }
  std::ranges::move(by_models, std::back_inserter(by_people));
  return by_people;
}

void TellOfExamples(const std::vector<Example>& examples, const Task& task, std::string_view name) {
  constexpr size_t kMostNamed = 10;
  size_t labelled = 0;
  size_t by_models = 0;
  std::set<std::string> used;
  for (const Example& example : examples) {
    if (!example.labels) continue;
    ++labelled;
    by_models += example.model_labelled ? 1 : 0;
    used.insert(example.labels->begin(), example.labels->end());
  }
  std::string line =
      Formatted("examples{}{}: {} labelled", name.empty() ? "" : " of ", name, labelled);
  if (by_models > 0) line += Formatted(" ({} by a model)", by_models);
  line += Formatted(", {} unlabelled", examples.size() - labelled);

  std::vector<std::string> unused;
  if (labelled > 0) CollectUnusedClasses(task.labels(), "", used, unused);
  for (size_t i = 0; i < std::min(unused.size(), kMostNamed); ++i) {
    line += i == 0 ? "; classes with none: " : ", ";
    line += unused[i];
  }
  if (unused.size() > kMostNamed) line += Formatted(" and {} more", unused.size() - kMostNamed);
  Tell(line);
}

}  // namespace xiyi::cli
