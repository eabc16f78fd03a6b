#include "cli/translation_input.h"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include "base/error.h"
#include "cli/progress.h"
#include "cli/rereadable.h"
#include "cli/row_io.h"
#include "cli/settings.h"
#include "rows/byte_source.h"
#include "rows/line_source.h"
#include "rows/messages.h"
#include "rows/text_readers.h"
#include "text/unicode.h"

namespace xiyi::cli {
namespace {

using rows::InputFormat;

// Plain text that is translated as it arrives. A blank line is a row too, so that it comes out.
class EveryLine final : public rows::Reader {
 public:
  EveryLine(std::unique_ptr<rows::LineSource> lines, size_t max_row_bytes)
      : lines_(std::move(lines)), max_row_bytes_(max_row_bytes) {}

  bool Next(rows::Row& row) override {
    rows::Line line;
    if (!lines_->Next(line)) return false;
    row = {};
    row.line = line.facts.number;
    row.text = std::move(line.text);
    if (line.facts.too_long) row.error = rows::TooLongMessage(max_row_bytes_);
    lines_->text().Check(row.text, row.error, row.warning);
    return true;
  }
  const std::vector<std::string>& columns() const override { return columns_; }
  std::optional<double> FractionRead() const override { return lines_->FractionRead(); }

 private:
  std::unique_ptr<rows::LineSource> lines_;
  size_t max_row_bytes_;
  std::vector<std::string> columns_ = {"text"};
};

std::optional<Markup> MarkupByExtension(const std::string& path) {
  if (HasExtension(path, {".html", ".htm", ".xhtml"})) return Markup::kHtml;
  if (HasExtension(path, {".xml"})) return Markup::kXml;
  if (HasExtension(path, {".md", ".markdown"})) return Markup::kMarkdown;
  return std::nullopt;
}

bool HasRowExtension(const std::string& path) {
  return HasExtension(path,
                      {".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".tab", ".xlsx", ".xlsm"});
}

bool IsNamedAsRows(const rows::InputOptions& input) {
  if (input.whole) return false;
  if (!input.column.empty() || !input.sheet.empty()) return true;
  return input.format == InputFormat::kAuto ? HasRowExtension(input.path)
                                            : input.format != InputFormat::kText;
}

bool MayBeJsonLines(const rows::InputOptions& input) {
  return input.format == InputFormat::kAuto && !input.whole &&
         !HasExtension(input.path, {".txt"}) && !MarkupByExtension(input.path);
}

// `as_text` is whether that is the default, unless the output's name says otherwise.
Format OutputFormat(const Arguments& arguments, bool as_text) {
  const Format format = FormatOf(arguments);
  if (format == Format::kPretty) return Format::kText;
  if (arguments.format != Format::kAuto || HasRowExtension(arguments.output)) return format;
  return as_text || HasExtension(arguments.output, {".txt"}) ? Format::kText : format;
}

// A page in another encoding is still mostly ASCII, so only its other characters tell.
bool SeemsMisread(std::string_view document) {
  size_t valid = 0;
  size_t invalid = 0;
  for (size_t at = 0; at < document.size();) {
    const text::Character character = text::Decode(document, at);
    at += character.size;
    if (!character.valid) ++invalid;
    if (character.valid && character.size > 1) ++valid;
  }
  return invalid > std::max<size_t>(valid, 1);
}

DocumentFile ReadDocument(const Rereadable& file, Markup markup) {
  rows::InputOptions input = file.Rewound();
  input.whole = true;
  rows::Row row;
  rows::OpenReader(input)->Next(row);
  if (!row.error.empty()) {
    Fail(ErrorCode::kInvalidArgument, "{} is read as one row, and {}", input.Name(), row.error);
  }
  if (SeemsMisread(row.text)) {
    Fail(ErrorCode::kInvalidArgument,
         "{} is not UTF-8; name its encoding, as with --encoding gb18030", input.Name());
  }
  if (!row.warning.empty()) Tell(Formatted("{}: warning: {}", input.Name(), row.warning));

  // Markup may declare its encoding, and so must keep it.
  DocumentFile document{std::move(row.text), "", markup == Markup::kText ? "" : input.encoding};
  rows::ByteSource bytes(file.Rewound());
  const std::string_view start = bytes.Read();
  UErrorCode status = U_ZERO_ERROR;
  int32_t size = 0;
  const char* marked =
      ucnv_detectUnicodeSignature(start.data(), static_cast<int32_t>(start.size()), &size, &status);
  // As TextSource does, take no notice of the signatures with which ordinary text may begin.
  if (marked != nullptr && std::string_view(marked).starts_with("UTF-") &&
      std::string_view(marked) != "UTF-7") {
    document.mark = start.substr(0, size);
    document.encoding = marked;
  }
  for (const char* utf8 : {"UTF-8", "UTF-8-sig"}) {
    if (ucnv_compareNames(document.encoding.c_str(), utf8) == 0) document.encoding.clear();
  }
  return document;
}

TranslationInput OpenFile(const Arguments& arguments) {
  const rows::InputOptions& input = arguments.input;
  const std::optional<Markup> named = MarkupByExtension(input.path);
  const Markup markup = arguments.markup.value_or(named.value_or(Markup::kText));
  const auto as_rows = [&](std::unique_ptr<rows::Reader> reader) {
    return TranslationInput{markup, OutputFormat(arguments, false), std::move(reader)};
  };
  if (IsNamedAsRows(input)) return as_rows(rows::OpenReader(input));

  const bool is_document = input.whole || named || arguments.markup;
  const Format format = OutputFormat(arguments, is_document || !WritesToStandardOutput(arguments));
  if (!is_document && format != Format::kText) return as_rows(rows::OpenReader(input));
  if (!is_document && IsStream(input.path)) {
    auto lines = std::make_unique<rows::LineSource>(input);
    if (MayBeJsonLines(input) && rows::StartsWithJson(*lines)) {
      return as_rows(rows::ReadJsonLines(std::move(lines), input));
    }
    return {markup, format, std::make_unique<EveryLine>(std::move(lines), input.max_row_bytes)};
  }

  const Rereadable file(input);
  if (MayBeJsonLines(input)) {
    rows::OpenReader(file.Rewound());  // It refuses what is neither, by its extension.
    rows::LineSource lines(file.Rewound());
    if (rows::StartsWithJson(lines)) return as_rows(rows::OpenReader(file.Rewound()));
  }
  if (format == Format::kText) return {markup, format, nullptr, ReadDocument(file, markup)};
  rows::InputOptions whole = file.Rewound();
  whole.whole = true;
  return {markup, format, rows::OpenReader(whole)};
}

}  // namespace

std::string DocumentFile::Encoded(const std::string& translation) const {
  if (encoding.empty()) return mark + translation;
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUConverterPointer converter(ucnv_open(encoding.c_str(), &status));
  ucnv_setFromUCallBack(converter.getAlias(), UCNV_FROM_U_CALLBACK_ESCAPE, UCNV_ESCAPE_XML_DEC,
                        nullptr, nullptr, &status);
  const icu::UnicodeString units = icu::UnicodeString::fromUTF8(translation);
  UErrorCode measuring = status;
  std::string bytes(units.extract(nullptr, 0, converter.getAlias(), measuring), '\0');
  units.extract(bytes.data(), static_cast<int32_t>(bytes.size()), converter.getAlias(), status);
  if (U_FAILURE(status)) Fail(ErrorCode::kIo, "cannot write {}: {}", encoding, u_errorName(status));
  return mark + bytes;
}

TranslationInput OpenTranslationInput(const Arguments& arguments) {
  if (arguments.text || arguments.input.path.empty()) {
    return {arguments.markup.value_or(Markup::kText), OutputFormat(arguments, false),
            OpenInput(arguments)};
  }
  return OpenNamedFile([&] { return OpenFile(arguments); });
}

}  // namespace xiyi::cli
