#pragma once

#include <memory>
#include <string_view>

#include "files/rows/reader.h"

namespace xiyi::rows {

// What an element of a Word document adds to its text.
enum class WordContent {
  kOther,
  kText,
  kBreak,
  kTab,
  kHyphen,
  kNoText,           // Nothing within it: tab stops, text that has gone, and pronunciations.
  kSecondRendering,  // The drawing before it once more, for older programs.
};

// `name` has no prefix.
WordContent WordContentOf(std::string_view name);

// The body of a Word document as one row: a line for each paragraph, break and row of a table, with
// tabs between cells. Tracked changes count as accepted.
std::unique_ptr<Reader> ReadDocx(const InputOptions& options);

}  // namespace xiyi::rows
