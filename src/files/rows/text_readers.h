#pragma once

#include <memory>

#include "files/rows/line_source.h"
#include "files/rows/reader.h"

// Readers of the formats that have no header.
namespace xiyi::rows {

std::unique_ptr<Reader> ReadWhole(const InputOptions& options);
std::unique_ptr<Reader> ReadLines(std::unique_ptr<LineSource> lines, const InputOptions& options);
// Also reads arrays of rows, and indented objects. No line may have been read from `lines`.
std::unique_ptr<Reader> ReadJsonLines(std::unique_ptr<LineSource> lines,
                                      const InputOptions& options);

// Whether the first line that is not blank begins JSON rows, perhaps damaged. Consumes nothing,
// and must come before any line is read.
bool StartsWithJson(LineSource& lines);

}  // namespace xiyi::rows
