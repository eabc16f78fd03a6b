#include "files/rows/reader.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "files/rows/csv_grammar.h"
#include "files/rows/documents.h"
#include "files/rows/docx.h"
#include "files/rows/names.h"
#include "files/rows/records.h"
#include "files/rows/stored_rows.h"
#include "files/rows/text_readers.h"
#include "files/rows/xlsx/all_sheets.h"
#include "files/rows/xlsx/sheet.h"

namespace xiyi::rows {
namespace {

[[noreturn]] void Refuse(const InputOptions& options, const std::string& reason) {
  Invalid("cannot read {}: {}", options.Name(), reason);
}

InputFormat FormatByExtension(const InputOptions& options) {
  const std::string extension = fs::path(options.Name()).extension();
  const auto is = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::any_of(names, [&](auto name) { return IsSameName(extension, name); });
  };
  // Excel saves tab-separated tables as .txt.
  if (is({".txt"})) return options.column.empty() ? InputFormat::kText : InputFormat::kAuto;
  if (is({".jsonl", ".ndjson", ".json"})) return InputFormat::kJsonLines;
  if (is({".csv"})) return InputFormat::kCsv;
  if (is({".tsv", ".tab"})) return InputFormat::kTsv;
  if (is({".xlsx", ".xlsm"})) return InputFormat::kXlsx;
  if (is({".xls", ".xlsb", ".ods", ".et", ".numbers"})) {
    Refuse(options, extension + " workbooks are not supported; save it as .xlsx or CSV");
  }
  if (is({".docx"}) && options.transcripts) return InputFormat::kDocx;
  if (is({".doc", ".docx", ".pdf", ".rtf", ".odt", ".wps"})) {
    Refuse(options, extension + " documents are not supported; save it as plain text (.txt)");
  }
  if (is({".gz", ".bz2", ".xz", ".zst", ".zip", ".7z", ".rar"})) {
    Refuse(options, "it is compressed; unpack it first, or pipe it to --input -");
  }
  return InputFormat::kAuto;
}

class GivenRowsReader final : public Reader {
 public:
  explicit GivenRowsReader(std::vector<Row> rows) : rows_(std::move(rows)) {}

  bool Next(Row& row) override {
    if (next_ == rows_.size()) return false;
    row = std::move(rows_[next_++]);
    return true;
  }
  const std::vector<std::string>& columns() const override { return columns_; }
  std::optional<double> FractionRead() const override { return std::nullopt; }

 private:
  std::vector<Row> rows_;
  size_t next_ = 0;
  std::vector<std::string> columns_ = {"text"};
};

std::unique_ptr<Reader> OpenFormat(const InputOptions& options) {
  InputFormat format = FormatOf(options);
  if (IsDocuments(options)) return ReadDocuments(options);
  if (format == InputFormat::kDocx) return ReadDocx(options);
  if (format == InputFormat::kXlsx) {
    return options.all_sheets ? xlsx::ReadAllSheets(options)
                              : ReadTable(xlsx::ReadSheetRecords(options), options);
  }

  auto lines = std::make_unique<LineSource>(options);
  if (options.whole || IsTranscriptFile(options)) return ReadWhole(std::move(lines), options);
  if (format == InputFormat::kAuto) {
    format = options.column.empty() ? InputFormat::kText : InputFormat::kCsv;
    if (StartsWithJson(*lines)) format = InputFormat::kJsonLines;
  }
  if (format == InputFormat::kText) {
    return (options.conversation ? ReadWhole : ReadLines)(std::move(lines), options);
  }
  if (format == InputFormat::kJsonLines) return ReadJsonLines(std::move(lines), options);
  const char separator = format == InputFormat::kTsv ? '\t' : ',';
  return ReadTable(ReadCsvRecords(std::move(lines), separator, options), options);
}

}  // namespace

bool IsDocuments(const InputOptions& options) {
  std::error_code ignored;
  return !options.more_paths.empty() ||
         (options.path != "-" && fs::is_directory(options.path, ignored));
}

InputFormat FormatOf(const InputOptions& options) {
  if (options.all_sheets && !options.sheet.empty()) {
    Refuse(options, "--sheet and --all-sheets exclude each other");
  }
  if (IsDocuments(options)) {
    if (options.whole && options.more_paths.empty()) {
      Refuse(options, "it is a directory, and only a file can be read as one document");
    }
    if (!options.column.empty() || !options.sheet.empty() || options.format != InputFormat::kAuto) {
      Refuse(options,
             "a folder or several files are read as documents, which take no --column, --sheet or "
             "--input-format; give tables one at a time");
    }
    return InputFormat::kAuto;
  }
  const InputFormat format =
      options.format == InputFormat::kAuto ? FormatByExtension(options) : options.format;
  const bool has_column = !options.column.empty();
  if (!options.sheet.empty() && format != InputFormat::kXlsx) {
    Refuse(options, "--sheet is for xlsx workbooks; if this is one, pass --input-format xlsx");
  }
  if (options.whole && (has_column || format == InputFormat::kXlsx)) {
    Refuse(options, "--whole reads a text file as one document, not a workbook or a --column");
  }
  if (format == InputFormat::kText && has_column) Refuse(options, "plain text has no --column");
  if (format == InputFormat::kDocx && !options.transcripts) {
    Refuse(options, "this command takes no Word document; save it as plain text (.txt)");
  }
  if (format == InputFormat::kDocx && has_column) Refuse(options, "a document has no --column");
  return format;
}

bool IsTranscriptFile(const InputOptions& options) {
  if (!options.transcripts || !options.column.empty() || IsDocuments(options)) return false;
  if (options.format != InputFormat::kAuto) return options.format == InputFormat::kDocx;
  const std::string extension = fs::path(options.Name()).extension();
  return IsSameName(extension, ".srt") || IsSameName(extension, ".vtt") ||
         IsSameName(extension, ".ass") || IsSameName(extension, ".ssa") ||
         IsSameName(extension, ".docx");
}

std::unique_ptr<Reader> ReadGivenRows(std::vector<Row> rows) {
  return std::make_unique<GivenRowsReader>(std::move(rows));
}

std::unique_ptr<Reader> OpenReader(const InputOptions& options) {
  std::unique_ptr<Reader> reader = OpenFormat(options);
  if (!options.as_stored || !reader->sheets().empty()) return reader;
  const bool is_json = reader->columns().empty();
  if (is_json && (options.path == "-" || !fs::is_regular_file(options.path))) {
    Refuse(options, "JSON is read twice for a workbook, so save it to a file first");
  }
  return ReadFieldsAsCells(std::move(reader), is_json ? OpenFormat(options) : nullptr);
}

}  // namespace xiyi::rows
