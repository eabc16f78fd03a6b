#pragma once

#include <string>

#include "files/rows/line_source.h"

namespace xiyi::rows {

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
