#include "cli/row_io.h"

#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/interrupt.h"
#include "cli/pretty.h"
#include "cli/progress.h"
#include "cli/settings.h"

namespace xiyi::cli {
namespace {

// The text on the command line, as a file of one row.
class ArgumentReader final : public rows::Reader {
 public:
  explicit ArgumentReader(std::string text) : text_(std::move(text)) {}

  bool Next(rows::Row& row) override {
    if (!text_) return false;
    row = {};
    row.text = *std::exchange(text_, std::nullopt);
    row.fields["text"] = row.text;
    return true;
  }
  const std::vector<std::string>& columns() const override { return columns_; }
  std::optional<double> FractionRead() const override { return std::nullopt; }

 private:
  std::optional<std::string> text_;
  std::vector<std::string> columns_ = {"text"};
};

rows::OutputFile::OnBeside TellIfLeftBeside(const std::string& output, const char* advice) {
  return [output, advice](const fs::path& beside) {
    SetExitMessage(beside.empty() ? ""
                                  : Formatted("{} is kept as it was; what this run made is in {}{}",
                                              output, beside.string(), advice));
  };
}

}  // namespace

bool HasExtension(const std::string& path, std::initializer_list<const char*> extensions) {
  const fs::path own = fs::path(path).extension();
  return std::ranges::any_of(
      extensions, [&](const char* extension) { return strcasecmp(own.c_str(), extension) == 0; });
}

bool WritesToStandardOutput(const Arguments& arguments) {
  return arguments.output.empty() || arguments.output == "-";
}

bool WritesToTerminal(const Arguments& arguments) {
  return WritesToStandardOutput(arguments) && isatty(STDOUT_FILENO) != 0;
}

Format FormatOf(const Arguments& arguments) {
  if (HasExtension(arguments.output, {".xlsx", ".xls"})) {
    Fail(ErrorCode::kInvalidArgument, "xiyi writes no workbooks; Excel opens a .csv --output");
  }
  if (arguments.format == Format::kPretty && !arguments.output.empty()) {
    Fail(ErrorCode::kInvalidArgument,
         "--format pretty is for the screen; --output takes jsonl or csv");
  }
  if (arguments.format != Format::kAuto) return arguments.format;
  if (WritesToTerminal(arguments)) return Format::kPretty;
  return HasExtension(arguments.output, {".csv"}) ? Format::kCsv : Format::kJsonLines;
}

std::unique_ptr<rows::Reader> OpenInput(const Arguments& arguments) {
  if (arguments.text) return std::make_unique<ArgumentReader>(*arguments.text);
  if (arguments.input.path.empty()) {
    Fail(ErrorCode::kInvalidArgument, "give a text, or --input FILE (- for standard input)");
  }
  return OpenRows(arguments.input);
}

std::unique_ptr<rows::OutputFile> OpenOutputFile(const Arguments& arguments) {
  return std::make_unique<rows::OutputFile>(
      WritesToStandardOutput(arguments) ? "" : arguments.output,
      TellIfLeftBeside(arguments.output, ""));
}

std::unique_ptr<rows::Writer> OpenOutput(const Arguments& arguments, const rows::Reader& reader,
                                         Format format, const std::vector<std::string>& keys,
                                         rows::OutputOptions options) {
  if (format == Format::kPretty) return OpenPrettyWriter();
  options.path = arguments.output;
  options.format =
      format == Format::kCsv ? rows::OutputFormat::kCsv : rows::OutputFormat::kJsonLines;
  options.input_columns = reader.columns();
  options.added_columns = keys;
  options.resume = arguments.resume;
  options.on_warning = [](std::string_view message) { Tell(Formatted("warning: {}", message)); };
  options.on_beside = TellIfLeftBeside(arguments.output, ", and --resume continues it");
  return rows::OpenWriter(options);
}

int AnswerInput(const Arguments& arguments, rows::Reader& reader, rows::Writer& writer,
                size_t in_flight, const StartAnswer& start) {
  // Rows that scroll past are their own sign of progress.
  const bool show_progress = !arguments.text && !WritesToTerminal(arguments);
  return AnswerRows(reader, writer, start, in_flight, show_progress) ? 0 : kFailed;
}

}  // namespace xiyi::cli
