// `xiyi eval --to`: scores a translator on rows that have references.
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "apps/cli/evaluate.h"
#include "apps/cli/pipeline.h"
#include "base/error.h"
#include "files/rows/names.h"
#include "service/quality/parallel.h"

namespace xiyi::cli {
namespace {

using quality::ParallelRow;

// Puts what `input` holds in a file in memory, which becomes standard input.
void CopyToStandardInput(const rows::InputOptions& input) {
  const int copy = memfd_create("input", 0);
  if (copy < 0) FailIo("keep", input.Name(), errno);
  rows::ByteSource source(input);
  off_t size = 0;
  for (std::string_view bytes; !(bytes = source.Read()).empty(); size += std::ssize(bytes)) {
    if (size + bytes.size() > input.max_row_bytes) {
      Fail(ErrorCode::kLimitExceeded, "{} is longer than {} bytes; save it as a file", input.Name(),
           input.max_row_bytes);
    }
    if (pwrite(copy, bytes.data(), bytes.size(), size) != std::ssize(bytes)) {
      FailIo("keep", input.Name(), errno);
    }
  }
  if (dup2(copy, STDIN_FILENO) < 0) FailIo("keep", input.Name(), errno);
  if (copy != STDIN_FILENO) close(copy);
}

// An input that can be read more than once. A stream is first read to its end, into memory.
class Rereadable {
 public:
  explicit Rereadable(rows::InputOptions input) : input_(std::move(input)) {
    if (IsStream(input_.path)) {
      CopyToStandardInput(input_);
      input_.path = "-";
    }
    if (input_.path == "-") start_ = lseek(STDIN_FILENO, 0, SEEK_CUR);
  }

  // For one reading from the start.
  const rows::InputOptions& Rewound() const {
    if (input_.path == "-" && lseek(STDIN_FILENO, start_, SEEK_SET) < 0) {
      FailIo("read", input_.Name(), errno);
    }
    return input_;
  }

 private:
  rows::InputOptions input_;
  off_t start_ = 0;  // Of standard input.
};

// A reader's advice, given that the column which it was asked for is the references'.
std::string AboutReferences(std::string message) {
  constexpr std::string_view kAdvice = "with --column";
  const size_t at = message.rfind(kAdvice);
  if (at != std::string::npos) message.replace(at, kAdvice.size(), "with --reference-column");
  return message;
}

// The first of the usual names that the file has. A table's header is found by a name, so each is
// tried in turn.
std::string FindReferenceColumn(const Rereadable& file, const std::string& target) {
  constexpr size_t kRowsTried = 20;
  const std::vector<std::string> names = quality::ReferenceColumns(target);
  for (const std::string& name : names) {
    rows::InputOptions input = file.Rewound();
    input.column = name;
    try {
      const std::unique_ptr<rows::Reader> reader = OpenRows(input);
      if (rows::FindName(reader->columns(), name)) return name;
      rows::Row row;
      for (size_t tried = 0; tried < kRowsTried && reader->Next(row); ++tried) {
        if (row.error.empty()) return name;
      }
    } catch (const Error& error) {
      if (std::string_view(error.what()).find("no column named") == std::string_view::npos) throw;
    }
  }
  Invalid("{} has no column of references; call it {} or {}, or name it with --reference-column",
          file.Rewound().Name(), names[0], names[1]);
}

std::vector<ParallelRow> ReadRows(const CLI::App& command, const TranslationOptions& options,
                                  Evaluation& evaluation) {
  const Rereadable file(evaluation.input);
  std::string column = Given(command, "--reference-column").value_or("");
  if (column.empty()) column = FindReferenceColumn(file, options.target);
  const auto markup = Given(command, "--markup") ? std::optional(options.markup) : std::nullopt;
  rows::InputOptions input = file.Rewound();
  input.column = column;
  std::unique_ptr<rows::Reader> reader;
  try {
    reader = OpenRows(input);
  } catch (const Error& error) {
    throw Error(error.code(), AboutReferences(error.what()));
  }
  std::vector<ParallelRow> read;
  RowMessages warnings;
  for (rows::Row row; reader->Next(row);) {
    warnings.AddWarning(row.line, row.warning);
    row.error = AboutReferences(row.error);
    try {
      read.push_back(quality::ReadParallel(row, options, evaluation.input.column, markup));
    } catch (const Error& error) {
      evaluation.faults.Add(row.line, error.what());
    }
  }
  if (read.empty()) Invalid("{} has no row that can be used", input.Name());
  return read;
}

// The code of the language that `schema` gives under `key`, or nothing.
std::string LanguageIn(const Json& schema, const char* key) {
  if (!schema.contains(key) || !schema[key].is_string()) return {};
  return service::FindLanguage(schema[key].get<std::string>()).value_or(Language{}).code;
}

}  // namespace

void ReadLanguagesBeside(const std::string& rows_path, TranslationOptions& options) {
  const fs::path path = fs::path(rows_path).replace_extension(".schema.json");
  if (!fs::is_regular_file(path)) return;
  rows::Row row;
  OpenRows({.path = path, .whole = true})->Next(row);
  Json schema;
  try {
    schema = ParseJson(row.text, path.string(), ErrorCode::kInvalidArgument);
  } catch (const Error&) {
    return;  // The task's reader will say what is wrong with it, if it is needed.
  }
  std::string source = LanguageIn(schema, "source");
  std::string target = LanguageIn(schema, "target");
  if (source.empty() || target.empty()) return;

  const auto names = [](const std::string& given, const std::string& code) {
    return service::FindLanguage(given).value_or(Language{}).code == code;
  };
  // The same rows serve the other direction.
  if (names(options.target, source) || names(options.source, target)) std::swap(source, target);
  if (!options.source.empty() && !options.target.empty()) return;
  if (options.source.empty()) options.source = source;
  if (options.target.empty()) options.target = target;
  Tell(Formatted("from {} to {}, by {}", options.source, options.target, path.string()));
}

OrderedJson ScoreTranslator(const CLI::App& command, TranslationOptions options,
                            Evaluation& evaluation) {
  const TranslatorConfig config = ReadTranslatorConfig(command);
  RefuseToWriteReadFile(command, config, evaluation.TaskFilesBeside(evaluation.input.path));
  service::Check(config);
  ResolveLanguages(command, config, options);
  const std::vector<ParallelRow> rows = ReadRows(command, options, evaluation);

  service::TranslationService translator(config);
  translator.Prepare(options);  // It throws for a target that only the loaded model can refuse.
  std::vector<std::future<Translation>> translations;
  translations.reserve(rows.size());
  for (const ParallelRow& row : rows)
    translations.push_back(Submit(translator, row.source, row.options));
  quality::TranslationScores scores(evaluation.mistakes);
  for (size_t i = 0; i < rows.size(); ++i) {
    Translation made = translations[i].get();
    if (made.error) evaluation.faults.Add(rows[i].line, made.error->what());
    if (service::HasText(made)) made.error.reset();  // What there is of it is scored.
    scores.Add(rows[i], made);
    ShowProgress("scoring", static_cast<double>(i) / static_cast<double>(rows.size()));
  }
  HideProgress();
  return scores.Report();
}

}  // namespace xiyi::cli
