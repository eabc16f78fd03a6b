// Whether the input of `xiyi translate` is rows or a file, and of which format.
#include <fcntl.h>
#include <unistd.h>

#include "apps/cli/translate.h"
#include "base/error.h"
#include "files/rows/text_readers.h"
#include "service/file_kinds.h"

namespace xiyi::cli {
namespace {

using rows::InputFormat;
using service::FileFormat;
using service::FileFormatNamed;
using Opened = std::variant<RowInput, FileInput>;

// The start of a file, from which its format is told.
constexpr size_t kStartBytes = size_t{64} << 10;

struct JsonOutline {
  bool is_array = false;
  bool indented = false;  // The first value goes past its first line.
  bool has_text = false;  // The first object, or one in the array, has the field of a row's text.
  bool several = false;   // Another value follows the first.
};

// Consumes nothing. It does not parse, since one damaged row must not hide the others, and it
// waits for no more of a pipe than its first row.
JsonOutline OutlineOfJson(rows::LineSource& lines, bool is_stream) {
  constexpr size_t kMostBytes = size_t{16} << 20;
  JsonOutline outline;
  std::string latest;  // The last string.
  bool in_string = false;
  char before = 0;  // The last byte that is neither white space nor within a string.
  int depth = 0;
  for (size_t at = 0; at < kMostBytes; ++at) {
    const std::optional<char> byte = lines.PeekByte(at);
    if (!byte) break;
    if (byte == '\n' || byte == '\r') {
      in_string = false;
      outline.indented |= depth > 0;
    } else if (in_string) {
      in_string = byte != '"';
      if (in_string) latest += *byte;
      if (byte == '\\') ++at;
    } else if (byte != ' ' && byte != '\t') {
      if (before == 0) outline.is_array = byte == '[';
      const bool begins_row = byte == '{' && !outline.is_array && depth == 1 && before != ':';
      outline.several = before != 0 && (depth <= 0 || begins_row);
      in_string = byte == '"';
      if (in_string) latest.clear();
      if (byte == '{' || byte == '[') ++depth;
      if (byte == '}' || byte == ']') --depth;
      outline.has_text |=
          byte == ':' && depth == (outline.is_array ? 2 : 1) && rows::IsSameName(latest, "text");
      before = *byte;
      if (outline.several || (outline.has_text && (outline.is_array || is_stream))) break;
    }
  }
  return outline;
}

// Plain lines from a pipe. Subtitles or a catalogue may arrive too slowly to be known by their
// start, and then end the run as soon as they show.
class PlainLines final : public rows::Reader {
 public:
  PlainLines(std::unique_ptr<rows::Reader> reader, std::string name)
      : reader_(std::move(reader)), name_(std::move(name)) {}

  bool Next(rows::Row& row) override {
    if (!reader_->Next(row)) return false;
    if (told_ || start_.size() > kStartBytes) return true;
    start_.append(row.text, 0, kStartBytes).push_back('\n');
    told_ = row.text.starts_with("msgstr") || row.text.find("-->") != std::string::npos;
    const std::string_view format = told_ ? service::FormatByStart(name_, start_).name : "text";
    if (format == "text") return true;
    Invalid("{0} turns out to be {1}; pass --markup {1}, or --input-format text for plain lines",
            name_, format);
  }
  const std::vector<std::string>& columns() const override { return reader_->columns(); }
  std::optional<double> FractionRead() const override { return reader_->FractionRead(); }

 private:
  std::unique_ptr<rows::Reader> reader_;
  std::string name_;
  std::string start_;
  bool told_ = false;
};

bool LeadsToTerminal(const Output& output) {
  if (output.IsStandard()) return output.IsTerminal();
  std::error_code ignored;
  return fs::is_character_file(output.path, ignored) &&
         isatty(File(output.path, O_WRONLY | O_NOCTTY).descriptor()) != 0;
}

class InputChoice {
 public:
  explicit InputChoice(const TranslateArguments& arguments)
      : arguments_(arguments),
        file_(arguments.input.file),
        output_(arguments.output),
        name_(file_.Name()),
        given_(arguments.markup),
        named_(service::FindFileFormat(file_.path)) {}

  Opened Open() {
    if (given_ != nullptr && !service::MarkupOf(*given_)) return OpenGivenFormat();
    if (file_.path.empty()) return OpenTable();
    if (const FileFormat* office = OfficeFormat()) {
      const bool to_own_kind = service::FindFileFormat(output_.path) == office;
      if (to_own_kind || office->name == "docx") return OpenOffice(*office, to_own_kind);
    }
    const InputFormat stated = rows::FormatOf(file_);
    const bool is_table = stated != InputFormat::kAuto && stated != InputFormat::kText;
    const bool json_by_name = Is(named_, "json") && file_.format == InputFormat::kAuto;
    const bool may_be_document = file_.whole || (json_by_name && given_ == nullptr);
    if (!file_.column.empty() || (is_table && !may_be_document)) return OpenTable();

    const bool is_settled = given_ != nullptr || file_.format != InputFormat::kAuto;
    if (!is_settled) service::FormatByStart(name_, "");  // Refuses a kind by its extension.
    lines_ = std::make_unique<rows::LineSource>(file_);
    const bool named_markup = named_ != nullptr && service::MarkupOf(*named_) > Markup::kText;
    const bool starts_with_json =
        stated == InputFormat::kAuto && !named_markup && rows::StartsWithJson(*lines_);
    if (starts_with_json || json_by_name) {
      if (!file_.whole && (given_ != nullptr || HoldsJsonRows())) {
        return Rows(rows::ReadJsonLines(std::move(lines_), file_), OutputFormat(false));
      }
      if (given_ == nullptr && !WantsRows(false)) return Whole(FileFormatNamed("json"));
    }
    if (Is(given_, "markdown") && Is(named_, "mdx")) return OpenDocument(*named_);
    if (given_ != nullptr) return OpenDocument(*given_);
    if (named_markup) return OpenDocument(*named_);
    return is_settled ? OpenPlainText(false) : OpenByContent();
  }

 private:
  static bool Is(const FileFormat* format, std::string_view name) {
    return format != nullptr && format->name == name;
  }

  // Whether the output is asked for as rows. JSON is the name of both rows and documents.
  bool WantsRows(bool json_is_rows) const {
    if (output_.format != Format::kAuto) {
      return output_.format == Format::kJsonLines || output_.format == Format::kCsv;
    }
    return HasExtension(output_.path, {".jsonl", ".ndjson", ".csv", ".tsv", ".tab"}) ||
           (json_is_rows && HasExtension(output_.path, {".json"}));
  }

  // `as_text` is whether that is the default, unless the output's name says otherwise.
  Format OutputFormat(bool as_text) const {
    if (HasExtension(output_.path, {".xlsx", ".xlsm", ".xls"})) {
      Invalid(
          "translate writes a workbook only as the translation of a whole .xlsx; for rows, Excel "
          "opens a .csv --output");
    }
    const Format format = output_.ChosenFormat();
    if (format == Format::kPretty) return Format::kText;
    if (output_.format != Format::kAuto || WantsRows(true)) return format;
    return as_text || HasExtension(output_.path, {".txt"}) ? Format::kText : format;
  }

  RowInput Rows(std::unique_ptr<rows::Reader> reader, Format format) const {
    return {std::move(reader), format, given_ != nullptr ? given_ : &FileFormatNamed("text")};
  }

  RowInput OpenTable() const {
    const Format format = OutputFormat(false);
    try {
      return Rows(arguments_.input.Open(), format);
    } catch (const Error& error) {
      const bool lacks_column =
          std::string_view(error.what()).find("--column") != std::string_view::npos;
      if (!lacks_column || HasRowOptions() || !Is(OfficeFormat(), "xlsx")) throw;
      Invalid("{}. To translate the whole workbook, name an .xlsx --output", error.what());
    }
  }

  FileInput OpenGivenFormat() {
    const bool as_rows = file_.format != InputFormat::kAuto && file_.format != InputFormat::kText &&
                         OfficeFormat() != given_;
    if (file_.path.empty() || as_rows || HasRowOptions() || WantsRows(given_->name != "json")) {
      Invalid(
          "--markup {} is for a whole file, from --input and to a file of its kind; rows and a "
          "text may be text, html, xml, markdown or mdx",
          given_->name);
    }
    return Whole(*given_);
  }

  bool HasRowOptions() const { return !file_.column.empty() || !file_.sheet.empty(); }

  const FileFormat* OfficeFormat() const {
    if (file_.format == InputFormat::kXlsx) return &FileFormatNamed("xlsx");
    if (file_.format == InputFormat::kDocx) return &FileFormatNamed("docx");
    const bool by_name = file_.format == InputFormat::kAuto && named_ != nullptr && named_->binary;
    return by_name ? named_ : nullptr;
  }

  FileInput OpenOffice(const FileFormat& format, bool to_own_kind) {
    if (!to_own_kind) {
      Invalid(
          "{} is translated to a Word document; name a .docx --output, or pass --markup docx to "
          "write it elsewhere",
          name_);
    }
    if (HasRowOptions() || given_ != nullptr || WantsRows(false)) {
      Invalid(
          "{} would be the whole of {} translated, which takes no --column, --sheet, --markup or "
          "--format; leave that out{}",
          output_.path, name_, format.name == "xlsx" ? ", or name a .csv --output for rows" : "");
    }
    return Whole(format);
  }

  bool HoldsJsonRows() const {
    if (WantsRows(false)) return true;
    const bool is_stream = IsStream(file_.path);
    const std::string_view start = Start();
    const size_t first = start.find_first_not_of(" \t\r\n");
    // A program may wait for the answer to each line, even to one that is wrong.
    if (is_stream && first != start.npos && start.substr(first).starts_with("{\"")) return true;
    if (rows::IsBlank(start)) return true;
    const JsonOutline outline = OutlineOfJson(*lines_, is_stream);
    // A comment is a document's, and any other stray line a damaged row.
    if (outline.several) return start[first] != '/';
    if (!outline.has_text) return false;
    if (outline.indented && !outline.is_array && !is_stream) {
      Invalid(
          "{} may be one row with a \"text\", or a document whose strings are all translated; "
          "pass --input-format jsonl for the first, or --markup json for the second",
          name_);
    }
    if (HasExtension(output_.path, {".json"})) {
      Warn(Formatted(
          "{} is read as rows, since it has the field \"text\"; --markup json translates all its "
          "strings and keeps its form",
          name_));
    }
    return true;
  }

  // Of a pipe, what has come with its first line.
  std::string_view Start() const {
    if (!IsStream(file_.path)) lines_->PeekByte(kStartBytes);
    for (size_t at = 0; at < kStartBytes; ++at) {
      const char byte = lines_->PeekByte(at).value_or('\n');
      if (byte == '\n' || byte == '\r') break;
    }
    return lines_->peeked().substr(0, kStartBytes);
  }

  Opened OpenByContent() {
    const FileFormat& format = service::FormatByStart(name_, Start());
    if (format.name == "text") return OpenPlainText(named_ == nullptr && !WantsRows(true));
    if (!WantsRows(true)) return Whole(format);
    Warn(Formatted(
        "{} is {}, and is read as plain text since the output is rows; another --output or "
        "--format text gives its translation as a file",
        name_, format.name));
    return OpenPlainText(false);
  }

  Opened OpenPlainText(bool in_doubt) {
    const Format format = OutputFormat(!output_.IsStandard());
    const bool is_stream = IsStream(file_.path);
    if (file_.whole || (format == Format::kText && !is_stream)) {
      return OpenDocument(FileFormatNamed("text"));
    }
    const auto read = format == Format::kText ? rows::ReadEveryLine : rows::ReadLines;
    std::unique_ptr<rows::Reader> reader = read(std::move(lines_), file_);
    if (in_doubt && is_stream) reader = std::make_unique<PlainLines>(std::move(reader), name_);
    return Rows(std::move(reader), format);
  }

  // One text in a markup, which is one row in an output of rows.
  Opened OpenDocument(const FileFormat& markup) {
    const Format format = OutputFormat(true);
    if (format == Format::kText) return FileInput{ReadBytes(), &markup};
    rows::Document document(*lines_, file_, arguments_.config.max_text_bytes);
    if (!document.warning.empty()) Warn(document.warning);
    return RowInput{OneRow(std::move(document.text), 1), format, &markup};
  }

  FileInput Whole(const FileFormat& format) {
    const FileFormat* wanted = service::FindFileFormat(output_.path);
    const bool is_other = wanted != nullptr && wanted != &format &&
                          (format.binary || (wanted->name != "text" && wanted->name != "xml"));
    // Office refuses a file with macros, or a template, under another extension.
    const bool is_renamed = format.binary && wanted == &format && named_ == &format &&
                            !HasExtension(output_.path, {fs::path(name_).extension().c_str()});
    if (is_other || is_renamed) {
      Invalid("{} is {}, and xiyi does not convert it; give --output the same extension", name_,
              format.name);
    }
    if (format.binary && LeadsToTerminal(output_)) {
      Invalid("the translation of {} is not text for a terminal; name an --output", name_);
    }
    return {ReadBytes(), &format};
  }

  // As they are stored.
  std::string ReadBytes() const {
    const size_t most = std::max(service::kMaxFileBytes, arguments_.config.max_text_bytes);
    std::string bytes;
    const auto read_all = [&](const auto& next) {
      for (std::string_view piece = next(); !piece.empty(); piece = next()) {
        if (bytes.size() + piece.size() > most) {
          Invalid("{} has more than the {} bytes that a file may have", name_, most);
        }
        bytes += piece;
      }
    };
    if (lines_ == nullptr || (file_.path != "-" && !IsStream(file_.path))) {
      rows::ByteSource source(file_);
      read_all([&] { return source.Read(); });
    } else if (lines_->text().encoding() == "UTF-8") {
      if (lines_->text().marked()) bytes = "\uFEFF";
      read_all([&] { return lines_->TakeBytes(); });
    } else {
      // The start of a pipe cannot be read again, and has been decoded.
      rows::Document document(*lines_, file_, most);
      if (!document.warning.empty()) Warn(document.warning);
      // Characters of GB18030 are read under the name GBK too, and must not become references.
      if (!document.marked) document.encoding = lines_->text().encoding();
      bytes = document.Encode(document.text);
    }
    return bytes;
  }

  const TranslateArguments& arguments_;
  const rows::InputOptions& file_;
  const Output& output_;
  const std::string name_;
  const FileFormat* const given_;  // By --markup.
  const FileFormat* const named_;  // By the extension.
  std::unique_ptr<rows::LineSource> lines_;
};

}  // namespace

Opened OpenTranslationInput(const TranslateArguments& arguments) {
  return InputChoice(arguments).Open();
}

}  // namespace xiyi::cli
