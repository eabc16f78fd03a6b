#include "translation/formats/format.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/error.h"
#include "base/text/bom.h"
#include "files/rows/messages.h"
#include "translation/formats/readers.h"
#include "translation/markup/characters.h"

namespace xiyi::formats {
namespace {

using enum Format::Storage;

// clang-format off
constexpr std::array<Format, 14> kFormats = {{
    {"text", " .txt .text ", "text/plain", kText, Markup::kText},
    {"html", " .html .htm .xhtml ", "text/html", kDeclared, Markup::kHtml},
    {"xml", " .xml .dita .ditamap ", "application/xml", kDeclared, Markup::kXml},
    {"markdown", " .md .markdown .mdown .mkd ", "text/markdown", kDeclared, Markup::kMarkdown},
    {"mdx", " .mdx ", "text/markdown", kDeclared, Markup::kMdx},
    {"srt", " .srt ", "application/x-subrip", kText, {}, TranslateSrt},
    {"vtt", " .vtt ", "text/vtt", kText, {}, TranslateVtt},
    {"ass", " .ass .ssa ", "text/x-ssa", kText, {}, TranslateAss},
    {"po", " .po .pot ", "text/x-gettext-translation", kText, {}, TranslatePo},
    {"json", " .json .arb ", "application/json", kText, {}, TranslateJson},
    {"xliff", " .xlf .xliff ", "application/xliff+xml", kDeclared, {}, TranslateXliff},
    {"android", " ", "application/xml", kDeclared, {}, TranslateAndroid},
    {"docx", " .docx .docm .dotx ",
     "application/vnd.openxmlformats-officedocument.wordprocessingml.document", kZip, {},
     TranslateDocx},
    {"xlsx", " .xlsx .xlsm .xltx ",
     "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", kZip, {}, TranslateXlsx},
}};

struct UnreadKind {
  std::string_view name;
  std::string_view extensions;
};

// Translating their lines as plain text would break them.
constexpr auto kUnreadKinds = std::to_array<UnreadKind>({
    {"YAML", " .yaml .yml "},
    {"TOML", " .toml "},
    {"a configuration file", " .ini .cfg .conf .env .plist .desktop .reg .json5 .jsonc .hjson .lock "},
    {"a file of software strings", " .properties .strings .stringsdict .xcstrings .resx .resw .rc .mo .qm"
                         " .ftl .tmx .tbx .sdlxliff .mqxliff .mxliff .lang "},
    {"reStructuredText", " .rst "},
    {"AsciiDoc", " .adoc .asciidoc "},
    {"LaTeX", " .tex .ltx .sty .cls .bib "},
    {"in another markup", " .org .textile .wiki .mediawiki .typ .pod .texi .roff .man .rmd .qmd .sgml .svg"
               " .rss .atom .opml .xsl .xslt .xsd .xaml .ui .fb2 .mht .mhtml .eml .ics .vcf "},
    {"a notebook", " .ipynb "},
    {"in another format of subtitles", " .sub .sbv .smi .sami .ttml .dfxp .stl .scc .lrc .idx "},
    {"a table of rows", " .csv .tsv .tab .jsonl .ndjson .parquet "},
    {"PDF", " .pdf "},
    {"in another office format", " .doc .xls .xlsb .ppt .pptx .odt .ods .odp .rtf .wps .et .dps .pages"
                           " .numbers .key .epub .mobi .idml "},
    {"a template", " .php .jsp .asp .aspx .cshtml .erb .ejs .hbs .mustache .njk .liquid .j2 .jinja"
                   " .twig .pug .vue .svelte .astro .wxml "},
    {"source code", " .js .mjs .cjs .jsx .ts .tsx .css .scss .less .py .rb .go .rs .java .kt .swift"
                    " .c .cc .cpp .h .hpp .sh .bat .ps1 .lua .sql .proto .dart .diff .patch "},
    {"an archive", " .zip .gz .tgz .bz2 .xz .7z .rar .tar "},
    {"an image", " .png .jpg .jpeg .gif .webp .bmp .tif .tiff .ico "},
});
// clang-format on

// Of a file that its reader takes a segment at a time.
constexpr size_t kMaxFileBytes = size_t{256} << 20;

std::string ExtensionOf(std::string_view file_name) {
  return markup::AsciiLowerCase(std::filesystem::path(file_name).extension().string());
}

std::string FormatNames() {
  std::string names;
  for (const Format& format : kFormats) names.append(names.empty() ? "" : ", ").append(format.name);
  return names;
}

[[noreturn]] void RefuseKind(std::string_view name, std::string_view kind) {
  Invalid(
      "{} is {}, and xiyi would break it; the formats that it translates are {}. To translate its "
      "lines anyway, name the format text (--markup text)",
      name, kind, FormatNames());
}

// For a file whose name does not tell its format.
const Format& FormatByContent(std::string_view name, std::string_view text) {
  if (text.find('\0') != text.npos) RefuseKind(name, "a binary file");
  const std::string start = markup::AsciiLowerCase(text::Trim(text.substr(0, 256)));
  if (start.starts_with("{\\rtf")) RefuseKind(name, "RTF");
  if (start.starts_with("<!doctype html") || start.starts_with("<html")) return FormatNamed("html");
  if (const Format* dialect = DialectOfXml(text)) return *dialect;
  if (start.starts_with("<?xml")) RefuseKind(name, "XML of an unknown kind");
  if (start.starts_with("webvtt")) return FormatNamed("vtt");
  if (start.starts_with("[script info]")) return FormatNamed("ass");
  const size_t second = start.find('\n') + 1;
  const std::string_view timing = std::string_view(start).substr(second, 24);
  if (second > 0 &&
      text::Trim(start.substr(0, second)).find_first_not_of("0123456789") == start.npos &&
      timing.find("-->") != timing.npos) {
    return FormatNamed("srt");
  }
  const bool catalogue =
      text.find("\nmsgstr") != text.npos && (start.starts_with("msg") || start.starts_with('#'));
  return FormatNamed(catalogue ? "po" : "text");
}

}  // namespace

std::span<const Format> Formats() { return kFormats; }

const Format& FormatNamed(std::string_view name) {
  const auto* found = std::ranges::find(kFormats, markup::AsciiLowerCase(name), &Format::name);
  if (found == kFormats.end()) {
    Invalid("{} is not a format; the formats are {}", rows::Quoted(name), FormatNames());
  }
  return *found;
}

const Format* FormatByName(std::string_view file_name) {
  const std::string extension = ExtensionOf(file_name);
  const auto* found = std::ranges::find_if(kFormats, [&](const Format& format) {
    return !extension.empty() && markup::IsListed(extension, format.extensions);
  });
  return found == kFormats.end() ? nullptr : found;
}

std::optional<std::string_view> UnreadKindOf(std::string_view file_name) {
  const std::string extension = ExtensionOf(file_name);
  for (const UnreadKind& kind : kUnreadKinds) {
    if (!extension.empty() && markup::IsListed(extension, kind.extensions)) return kind.name;
  }
  return std::nullopt;
}

const Format* DialectOfXml(std::string_view xml) {
  xml = text::Trim(text::WithoutBom(xml));
  // A declaration, comments, and a DOCTYPE, whose own declarations each begin with <! too.
  while (xml.starts_with("<?") || xml.starts_with("<!")) {
    const size_t end = xml.starts_with("<!--") ? xml.find("-->") : 1;
    xml.remove_prefix(std::min(xml.find('<', end), xml.size()));
  }
  if (!xml.starts_with('<')) return nullptr;
  std::string_view root = xml.substr(1, xml.find_first_of(" \t\r\n/>") - 1);
  root.remove_prefix(root.find(':') + 1);
  if (root == "xliff") return &FormatNamed("xliff");
  return root == "resources" ? &FormatNamed("android") : nullptr;
}

SourceFile::SourceFile(std::string name, std::string_view bytes, const FileOptions& options,
                       size_t max_text_bytes)
    : name_(std::move(name)),
      bytes_(bytes),
      format_(options.format.empty() ? FormatByName(name_) : &FormatNamed(options.format)) {
  if (format_ == nullptr) {
    if (const auto kind = UnreadKindOf(name_)) RefuseKind(name_, *kind);
    if (bytes.starts_with("PK\3\4")) RefuseKind(name_, "a zip file");
    if (bytes.starts_with("%PDF-")) RefuseKind(name_, "PDF");
  }
  const auto check_size = [&](size_t most) {
    if (bytes.size() <= most) return;
    Fail(ErrorCode::kLimitExceeded, "{} has more than the {} bytes that a document may have", name_,
         most);
  };
  check_size(std::max(kMaxFileBytes, max_text_bytes));
  if (format_ != nullptr && format_->storage == kZip) return;

  rows::InputOptions input{.encoding = options.encoding, .name = name_, .bytes = bytes};
  if (input.encoding.empty() && format_ != nullptr && format_->translate == TranslatePo) {
    input.encoding = CharsetOfPo(bytes);
  }
  rows::LineSource lines(input);
  decoded_.emplace(lines, input, SIZE_MAX);
  if (format_ == nullptr) format_ = &FormatByContent(name_, text());
  const Format* dialect = format_->markup == Markup::kXml ? DialectOfXml(text()) : nullptr;
  if (dialect != nullptr) format_ = dialect;
  if (format_->markup) check_size(max_text_bytes);
  if (format_->storage == kText && !decoded_->marked) decoded_->encoding.clear();
}

std::string SourceFile::Translate(Segments& segments) const {
  if (decoded_ && !decoded_->warning.empty()) segments.Warn(decoded_->warning);
  const std::string_view source = decoded_ ? text() : bytes_;
  std::string made;
  try {
    made = format_->markup ? segments.Translate(source, *format_->markup, {}).text
                           : format_->translate(source, segments);
  } catch (const Error& error) {
    const bool of_file =
        error.code() == ErrorCode::kInvalidArgument || error.code() == ErrorCode::kLimitExceeded;
    if (!of_file || std::string_view(error.what()).starts_with(name_)) throw;
    Fail(error.code(), "{}: {}", name_, error.what());
  }
  if (segments.discarded()) return {};
  if (made == source) return std::string(bytes_);
  return decoded_ ? decoded_->Encode(made) : made;
}

}  // namespace xiyi::formats
