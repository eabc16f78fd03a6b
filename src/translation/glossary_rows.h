#pragma once

#include <cstdint>
#include <string>
#include <vector>

// A glossary's file, before anything in it is known to be a term. Errors do not name the file.
namespace xiyi::translation {

using Cells = std::vector<std::string>;

struct Row {
  size_t place;  // Its line, or its number in an array.
  Cells cells;   // The last is not blank.
};

// Appends the row, unless it is blank.
void AddRow(size_t place, Cells cells, std::vector<Row>& table);

bool IsJsonFile(const std::string& path);

// As UTF-8, without a byte-order mark.
std::string ReadText(const std::string& path);

// Of CSV or TSV, whichever the separator.
std::vector<Row> ReadRows(const std::string& path, size_t most = SIZE_MAX);

}  // namespace xiyi::translation
