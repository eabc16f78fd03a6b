#pragma once

#include <memory>
#include <string>

#include "files/rows/reader.h"
#include "files/rows/text_source.h"

// Readers of the formats that have no header.
namespace xiyi::rows {

// No line may have been read from `lines`.
std::unique_ptr<Reader> ReadWhole(std::unique_ptr<LineSource> lines, const InputOptions& options);
std::unique_ptr<Reader> ReadLines(std::unique_ptr<LineSource> lines, const InputOptions& options);
// For plain text that is translated as it arrives. A blank line is a row too, and none has fields.
std::unique_ptr<Reader> ReadEveryLine(std::unique_ptr<LineSource> lines,
                                      const InputOptions& options);
// Also reads arrays of rows, and indented objects. No line may have been read from `lines`.
std::unique_ptr<Reader> ReadJsonLines(std::unique_ptr<LineSource> lines,
                                      const InputOptions& options);

// Whether the first line that is not blank begins JSON rows, perhaps damaged. Consumes nothing,
// and must come before any line is read.
bool StartsWithJson(LineSource& lines);

// A whole text file, and how it was saved.
struct Document {
  // Reads all of `source`, of which no line may have been read. Throws for more than `max_bytes`,
  // and for a file that seems to have another encoding.
  Document(LineSource& source, const InputOptions& input, size_t max_bytes);

  // `utf8` with the file's byte-order mark and in its encoding. A character that the encoding lacks
  // becomes an XML reference.
  std::string Encode(const std::string& utf8) const;

  std::string text;      // UTF-8, without the mark.
  std::string warning;   // About stray bytes.
  std::string encoding;  // Empty is UTF-8.
  bool marked = false;
};

}  // namespace xiyi::rows
