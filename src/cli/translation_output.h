#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "cli/arguments.h"
#include "rows/writer.h"

namespace xiyi::cli {

// What `format` adds to the row whose text is `text`.
OrderedJson RenderTranslation(const Translation& made, std::string_view text, Format format);

// Whether `made` has a text, if only an incomplete one.
bool HasText(const Translation& made);

// Call it last, since it creates the output.
std::unique_ptr<rows::Writer> OpenTranslationOutput(const Arguments& arguments,
                                                    const TranslatorConfig& config,
                                                    const TranslationOptions& options,
                                                    const rows::Reader& reader, Format format);

// Notes on standard error, for an output that has no place for them. Only the first few are told.
class NoteTeller {
 public:
  // `line` is 0 for a text on the command line.
  void TellOne(size_t line, std::string_view message);
  // Each with its line, if `text` has several.
  void TellAll(std::span<const TranslationNote> notes, std::string_view text);
  void Summarize() const;

 private:
  size_t count_ = 0;
};

}  // namespace xiyi::cli
