#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "files/rows/text_readers.h"
#include "translation/formats/segments.h"
#include "xiyi/file_translation.h"

// The formats that are translated, and which of them a file has.
namespace xiyi::formats {

struct Format {
  enum class Storage {
    kText,      // It is written in UTF-8, unless a byte-order mark names another encoding.
    kDeclared,  // It may name its encoding, and so keeps it.
    kZip,
  };

  std::string_view name;
  std::string_view extensions;  // With their dots, and a space on both sides of each.
  std::string_view media_type;
  Storage storage;
  // Set if the whole file is one markup::Document.
  std::optional<Markup> markup;
  std::string (*translate)(std::string_view source, Segments& segments) = nullptr;
};

std::span<const Format> Formats();

// Throws Error(kInvalidArgument), with the names that there are.
const Format& FormatNamed(std::string_view name);

// By the extension alone. Null if that is no format's.
const Format* FormatByName(std::string_view file_name);

// What a file is, such as "YAML", if its extension is that of a structured kind without a reader.
std::optional<std::string_view> UnreadKindOf(std::string_view file_name);

// XLIFF or Android's resources, if the XML's root element is theirs. Otherwise null.
const Format* DialectOfXml(std::string_view xml);

// A file whose format is settled, and whose text is decoded.
class SourceFile {
 public:
  // Borrows `bytes`. Throws Error(kInvalidArgument) for a kind of file that has no reader, and
  // Error(kLimitExceeded) for one that is too large. `max_text_bytes` bounds those that are one
  // markup::Document.
  SourceFile(std::string name, std::string_view bytes, const FileOptions& options,
             size_t max_text_bytes);

  const std::string& name() const { return name_; }
  const Format& format() const { return *format_; }
  // What offsets count in. Empty for a zip.
  std::string_view text() const { return decoded_ ? decoded_->text : std::string_view(); }

  // One run of its reader, and the result as it is to be stored. Errors name the file.
  std::string Translate(Segments& segments) const;

 private:
  std::string name_;
  std::string_view bytes_;
  const Format* format_;
  std::optional<rows::Document> decoded_;
};

}  // namespace xiyi::formats
