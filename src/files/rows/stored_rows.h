#pragma once

#include <memory>
#include <vector>

#include "files/rows/reader.h"
#include "files/rows/records.h"

// What InputOptions::as_stored adds to the rows of each format.
namespace xiyi::rows {

// A row without text or fields.
Row RowOfRole(Row::Role role, std::shared_ptr<const Sheet> sheet, size_t line = 0,
              std::vector<Cell> cells = {});

std::vector<Cell> StoredCells(const Record& record, bool delimited);

// For the formats that have no header: a row's fields are its cells. For JSON, `first_pass` has the
// same rows, and is read for the names of their fields. Otherwise it is null.
std::unique_ptr<Reader> ReadFieldsAsCells(std::unique_ptr<Reader> reader,
                                          std::unique_ptr<Reader> first_pass);

}  // namespace xiyi::rows
