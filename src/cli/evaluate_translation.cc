#include <algorithm>
#include <deque>

#include "base/error.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/evaluate.h"
#include "cli/pretty.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "cli/rereadable.h"
#include "cli/settings.h"
#include "cli/translation_output.h"
#include "cli/translation_settings.h"
#include "quality/translation_scores.h"
#include "rows/names.h"

namespace xiyi::cli {
namespace {

using quality::ParallelRow;

class Faults {
 public:
  void Add(size_t line, std::string_view reason) {
    if (++count_ <= kMostNotes) Tell(Formatted("line {}: {}", line, reason));
  }
  size_t count() const { return count_; }

 private:
  size_t count_ = 0;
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
  Fail(ErrorCode::kInvalidArgument,
       "{} has no column of references; call it {} or {}, or name it with --reference-column",
       file.Rewound().Name(), names[0], names[1]);
}

std::vector<ParallelRow> ReadRows(const Arguments& arguments, const TranslationOptions& options,
                                  Faults& faults) {
  const Rereadable file(arguments.input);
  const std::string column = arguments.label_column.empty()
                                 ? FindReferenceColumn(file, options.target)
                                 : arguments.label_column;
  rows::InputOptions input = file.Rewound();
  input.column = column;
  std::unique_ptr<rows::Reader> reader;
  try {
    reader = OpenRows(input);
  } catch (const Error& error) {
    throw Error(error.code(), AboutReferences(error.what()));
  }
  std::vector<ParallelRow> read;
  size_t warnings = 0;
  for (rows::Row row; reader->Next(row);) {
    if (!row.warning.empty() && ++warnings <= kMostNotes) {
      Tell(Formatted("line {}: warning: {}", row.line, row.warning));
    }
    row.error = AboutReferences(row.error);
    try {
      read.push_back(quality::ReadParallel(row, options, arguments.input.column, arguments.markup));
    } catch (const Error& error) {
      faults.Add(row.line, error.what());
    }
  }
  if (read.empty())
    Fail(ErrorCode::kInvalidArgument, "{} has no row that can be used", input.Name());
  return read;
}

// The code of the language that `schema` gives under `key`, or nothing.
std::string LanguageIn(const Json& schema, const char* key) {
  if (!schema.contains(key) || !schema[key].is_string()) return {};
  return translation::FindLanguage(schema[key].get<std::string>()).value_or(Language{}).code;
}

}  // namespace

void ReadLanguagesBeside(Arguments& arguments) {
  const fs::path path = fs::path(arguments.input.path).replace_extension(".schema.json");
  if (arguments.HasTask() || !fs::is_regular_file(path)) return;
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

  TranslationOptions& options = arguments.translation;
  const auto names = [](const std::string& given, const std::string& code) {
    return translation::FindLanguage(given).value_or(Language{}).code == code;
  };
  // The same rows serve the other direction.
  if (names(options.target, source) || names(options.source, target)) std::swap(source, target);
  if (!options.source.empty() && !options.target.empty()) return;
  if (options.source.empty()) options.source = source;
  if (options.target.empty()) options.target = target;
  Tell(Formatted("from {} to {}, by {}", options.source, options.target, path.string()));
}

int EvaluateTranslation(const Arguments& arguments) {
  const TranslatorConfig config = ReadCpuTranslatorConfig(arguments);
  const TranslationOptions options = ReadTranslationOptions(arguments, config);
  Faults faults;
  const std::vector<ParallelRow> rows = ReadRows(arguments, options, faults);

  Translator translator = OpenTranslator(config, options);
  quality::TranslationScores scores(arguments.mistakes);
  std::deque<std::future<Translation>> pending;
  for (size_t done = 0; done < rows.size(); ++done, pending.pop_front()) {
    while (pending.size() < std::min(RowsInFlight(config), rows.size() - done)) {
      const ParallelRow& next = rows[done + pending.size()];
      pending.push_back(translator.Submit(next.source, next.options));
    }
    Translation made = pending.front().get();
    if (made.error) faults.Add(rows[done].line, made.error->what());
    if (HasText(made)) made.error.reset();  // What there is of it is scored.
    scores.Add(rows[done], made);
    ShowProgress("scoring", static_cast<double>(done) / static_cast<double>(rows.size()));
  }
  HideProgress();
  OrderedJson report = scores.Report();
  report["faulty_rows"] = faults.count();
  Print(WantsPrettyReport(arguments) ? DescribeTranslationReport(report)
                                     : ToJsonLine(report) + "\n");
  return faults.count() == 0 ? 0 : kFailed;
}

}  // namespace xiyi::cli
