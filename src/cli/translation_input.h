#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cli/arguments.h"
#include "rows/reader.h"

// Whether `translate` has been given rows or a document. docs/cli.md gives the rules.
namespace xiyi::cli {

struct DocumentFile {
  std::string text;      // UTF-8, without a byte-order mark.
  std::string mark;      // That mark's bytes, if it had one.
  std::string encoding;  // That its translation is to have. Empty is UTF-8.

  // `translation` as the file was saved. A character that the encoding lacks becomes a reference.
  std::string Encoded(const std::string& translation) const;
};

struct TranslationInput {
  Markup markup = Markup::kText;
  Format format = Format::kText;  // kText, kJsonLines or kCsv.
  // One of these.
  std::unique_ptr<rows::Reader> rows{};
  std::optional<DocumentFile> document{};
};

TranslationInput OpenTranslationInput(const Arguments& arguments);

}  // namespace xiyi::cli
