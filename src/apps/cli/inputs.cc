#include "apps/cli/inputs.h"

#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "apps/cli/console.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text/unicode.h"
#include "files/rows/messages.h"
#include "files/rows/names.h"
#include "files/rows/stored_rows.h"
#include "service/tasks.h"
#include "service/translation.h"

namespace xiyi::cli {
namespace {

std::string ReadTaskFile(const std::string& path) {
  rows::Row row;
  OpenNamedFile([&] {
    return rows::OpenReader({.path = path, .format = rows::InputFormat::kText, .whole = true})
        ->Next(row);
  });
  if (!row.error.empty() || !row.warning.empty()) {
    Invalid("{} cannot be read as a task: it must be short UTF-8 text", path);
  }
  return row.text;
}

void AddReadingOptions(CLI::App& files, CLI::Option* path, rows::InputOptions& input) {
  using rows::InputFormat;
  AddChoice<InputFormat>(files, "--input-format", input.format,
                         {{"text", InputFormat::kText},
                          {"jsonl", InputFormat::kJsonLines},
                          {"csv", InputFormat::kCsv},
                          {"tsv", InputFormat::kTsv},
                          {"xlsx", InputFormat::kXlsx},
                          {"docx", InputFormat::kDocx}},
                         "Default: by the extension")
      ->needs(path);
  files
      .add_option(
          "--column", input.column,
          "The column or field that holds the text. Repeat it, or use commas, to join several")
      ->join(',')
      ->needs(path);
  files.add_option("--sheet", input.sheet, "A workbook's sheet, by name or number")->needs(path);
  files.add_option("--encoding", input.encoding, "Such as gb18030. Default: UTF-8")->needs(path);
}

// An option of several values would read a text such as [微笑] as a list. So this one takes one
// value, and is emptied for the next.
CLI::Option* AddSeveralTexts(CLI::App& command, Input& input) {
  const auto take = [&command, &input](const std::string& text) {
    if (input.text) {
      input.more_texts.push_back(text);
    } else {
      input.text = text;
    }
    command.get_option("texts")->clear();
  };
  return command.add_option_function<std::string>("texts", take, "One or more; or use --input")
      ->trigger_on_parse();
}

rows::Row RowOfText(std::string text, size_t line) {
  rows::Row row;
  row.line = line;
  row.fields["text"] = row.text = std::move(text);
  return row;
}

}  // namespace

CLI::App& TaskOptions::AddTo(CLI::App& command, bool classes) {
  owner = &command;
  CLI::App& group = *GroupOf(command, "Task").require_option(1);
  if (classes) {
    AddText(group, "--labels", labels, "Classes, as in \"物流（丢件、错发）,售后>退货,其他\"");
    GroupOf(command, "Analysis").add_flag("--multi", multi, "A text may have several classes");
  }
  AddText(group, "--task", task, "What to do, in plain Chinese or English");
  AddText(group, "--task-file", task_file, "The same, from a file");
  AddText(group, "--schema", schema, R"(JSON such as {"人物":{"国籍":null}}, or a file of it)");
  return group;
}

std::vector<Question> TaskOptions::ReadAll(TaskKind kind) const {
  using Form = service::TaskSpec::Form;
  service::TaskSpec spec{.multi = multi, .kind = kind};
  if (labels) spec.Choose(Form::kClassList, *labels);
  if (task) spec.Choose(Form::kDescription, *task);
  if (task_file) spec.Choose(Form::kDescription, ReadTaskFile(*task_file));
  if (schema) {
    const std::string_view words = text::Trim(*schema);
    const bool json = words.empty() || words.starts_with('{') || words.starts_with('[');
    spec.Choose(Form::kSchema, json ? *schema : ReadTaskFile(*schema));
  }
  const std::shared_ptr<const service::Compiled> compiled =
      service::Compile(spec, task || task_file ? ReadConfig(*owner) : Config());
  if (compiled->reading) Tell("read as: " + *compiled->reading);
  return compiled->questions;
}

Task TaskOptions::Read(TaskKind kind) const { return service::Compiled{ReadAll(kind)}.OnlyTask(); }

void Input::AddTo(CLI::App& command, Several several) {
  CLI::Option* positional = takes_several_texts
                                ? AddSeveralTexts(command, *this)
                                : AddText(command, "text", text, "One text; or use --input");
  const auto take_paths = [this, several, &command](const std::vector<std::string>& paths) {
    file.path = paths.front();
    file.more_paths.assign(paths.begin() + 1, paths.end());
    if (several == Several::kAllowed) OfferAllSheets();
    if (several == Several::kAllowed || !rows::IsDocuments(file)) return;
    // A command that has --exclude makes a folder of a folder.
    const bool takes_folder = command.get_option_no_throw("--exclude") != nullptr;
    if (takes_folder && paths.size() == 1) return;
    throw CLI::ValidationError("--input",
                               Formatted("{} reads one {}", command.get_name(),
                                         takes_folder ? "file or one folder, and not several"
                                                      : "file, and neither several nor a folder"));
  };
  CLI::App& files = GroupOf(command, "Files");
  CLI::Option* path = files.add_option_function<std::vector<std::string>>(
      "--input", take_paths,
      several == Several::kAllowed
          ? "Text, JSON Lines, CSV, TSV or xlsx; - is stdin. Or documents: several files or folders"
          : "Text, JSON Lines, CSV, TSV or xlsx; - is stdin");
  path->excludes(positional);
  AddReadingOptions(files, path, file);
  files.add_flag("--whole", file.whole, "Read the file as one document")->needs(path);
  if (several == Several::kRefused) return;
  files.add_flag("--all-sheets", file.all_sheets, "Read every visible sheet of a workbook")
      ->needs(path)
      ->excludes("--sheet");
}

std::unique_ptr<rows::Reader> Input::Open() const {
  if (text && !file.path.empty()) Invalid("give texts or --input, not both");
  if (text) {
    std::vector<rows::Row> given = {RowOfText(*text, 0)};
    for (const std::string& next : more_texts) given.push_back(RowOfText(next, 0));
    return rows::ReadGivenRows(std::move(given));
  }
  if (file.path.empty()) Invalid("give a text, or --input FILE (- for standard input)");
  return OpenRows(file);
}

std::unique_ptr<rows::Reader> Input::OpenAsStored() const {
  if (text || file.path.empty()) return rows::ReadFieldsAsCells(Open(), nullptr);
  rows::InputOptions stored = file;
  stored.as_stored = true;
  return OpenRows(stored);
}

CLI::Option* AddRowFile(CLI::App& command, const std::string& names, const std::string& help,
                        rows::InputOptions& input) {
  CLI::App& files = GroupOf(command, "Files");
  CLI::Option* path = files.add_option(names, input.path, help);
  AddReadingOptions(files, path, input);
  return path;
}

std::unique_ptr<rows::Reader> OpenRows(const rows::InputOptions& input) {
  return OpenNamedFile([&] { return rows::OpenReader(input); });
}

std::unique_ptr<rows::Reader> OneRow(std::string text, size_t line) {
  return rows::ReadGivenRows({RowOfText(std::move(text), line)});
}

std::optional<std::string> ReadColumnOption(const CLI::App& command, std::string_view flag,
                                            const rows::Reader& reader) {
  std::optional<std::string> column = Given(command, flag);
  if (column && !reader.columns().empty() && !rows::FindName(reader.columns(), *column)) {
    Invalid("{}: the input has no column {}, only {}", flag, rows::Quoted(*column),
            rows::QuotedList(reader.columns()));
  }
  return column;
}

const OrderedJson* FindField(const rows::Row& row, const std::string& column) {
  if (const auto exact = row.fields.find(column); exact != row.fields.end()) return &*exact;
  for (const auto& field : row.fields.items()) {
    if (rows::IsSameName(field.key(), column)) return &field.value();
  }
  return nullptr;
}

bool IsStream(const std::string& path) {
  struct stat status{};
  const int result = path == "-" ? fstat(STDIN_FILENO, &status) : stat(path.c_str(), &status);
  return result == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

bool IsSameFile(const std::string& a, const std::string& b) {
  const fs::path first = a == "-" ? "/dev/stdin" : a;
  const fs::path second = b == "-" ? "/dev/stdin" : b;
  std::error_code ignored;
  if (a == b || fs::equivalent(first, second, ignored)) return true;
  const fs::path real = fs::weakly_canonical(fs::absolute(first, ignored), ignored);
  return !real.empty() && real == fs::weakly_canonical(fs::absolute(second, ignored), ignored);
}

bool HasExtension(const std::string& path, std::initializer_list<const char*> extensions) {
  const fs::path own = fs::path(path).extension();
  return std::ranges::any_of(
      extensions, [&](const char* extension) { return strcasecmp(own.c_str(), extension) == 0; });
}

void AddAnalysisOptions(CLI::App& command) {
  Options options;
  service::Fields fields = service::FieldsOf(options);
  constexpr std::array kKeys = {"threshold", "top", "today", "conversation", "speaker"};
  std::erase_if(fields,
                [&](const auto& field) { return std::ranges::count(kKeys, field.key) == 0; });
  AddFlags(command, "Analysis", fields);
  AddAnalyzerOptions(command);
}

Options ReadAnalysisOptions(const CLI::App& command, Options options) {
  ApplyFlags(command, service::LocalFieldsOf(options));
  if (Given(command, "--save-examples") == "") Invalid("--save-examples: the path is empty");
  ApplyDefaultAskBelow(command, options);
  // A variable that a script left unset must not widen the task, or drop its dates.
  for (const char* flag : {"--today", "--speaker"}) {
    if (text::Trim(Given(command, flag).value_or("-")).empty()) Invalid("{} is empty", flag);
  }
  options.today = service::SettledDay(options.today);
  options.conversation |= !options.speaker.empty();
  return options;
}

void AddTranslationOptions(CLI::App& command) {
  service::TranslationArguments arguments;
  CLI::App& group = AddFlags(command, "Translation", service::FieldsOf(arguments));
  group.get_option("--seed")->needs(group.get_option("--sample"));
  group.add_option("--glossary", "Terms to keep to: CSV, TSV or JSON")->type_name("FILE");
  AddTranslatorOptions(command);
}

TranslationOptions ReadTranslationOptions(const CLI::App& command) {
  service::TranslationArguments arguments;
  ApplyFlags(command, service::FieldsOf(arguments));
  return arguments.Resolve();
}

void ResolveLanguages(const CLI::App& command, const TranslatorConfig& config,
                      TranslationOptions& options) {
  if (options.target.empty()) Invalid("name the target with --to; --list-languages shows them all");
  service::CheckLanguages(config, options);
  if (!service::FindLanguage(options.source)) options.source.clear();  // It was "auto".
  const std::string file = Given(command, "--glossary").value_or("");
  if (file.empty()) return;
  options.glossary =
      OpenNamedFile([&] { return Glossary::FromFile(file, options.source, options.target); });
}

void RefuseOptions(const CLI::App& group, std::string_view predicate) {
  for (const CLI::Option* option : group.get_options()) {
    if (option->count() > 0) Invalid("{} {}", option->get_name(), predicate);
  }
}

}  // namespace xiyi::cli
