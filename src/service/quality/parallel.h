#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "files/rows/reader.h"
#include "xiyi/translator.h"

// Rows that come with a reference translation. docs/evaluation.md gives the formats.
namespace xiyi::quality {

struct ParallelRow {
  size_t line = 0;
  std::string source;
  std::string reference;
  TranslationOptions options;  // With the row's own terms and markup.
  std::vector<Term> terms{};   // Those that occur in `source`.
  bool tagged = false;         // Whether the model is shown any tag.
};

// The names that a column of references in `target` may have, by preference.
std::vector<std::string> ReferenceColumns(std::string_view target);

// `row.text` is the reference. `source_column` overrules the usual names. Without `written_in`, a
// source that has a closing or empty tag is XML. Throws Error for a faulty row.
ParallelRow ReadParallel(const rows::Row& row, const TranslationOptions& options,
                         std::string_view source_column, std::optional<Markup> written_in);

// Throws if `text` is not well-formed XML.
void CheckXml(std::string_view text);

}  // namespace xiyi::quality
