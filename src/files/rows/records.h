#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "files/rows/reader.h"

// Tables as their formats give them, before any row is known to be the header.
namespace xiyi::rows {

class TextSource;

inline constexpr size_t kMaxColumns = 16384;  // As in Excel.

// The header must be among this many rows, blank ones aside.
inline constexpr size_t kMaxHeaderPosition = 1000;
// Any of this many first rows may be the header, and they are the sample for the table's shape.
// Further down, a header must be wider than the rows above it.
inline constexpr size_t kHeaderSearchRows = 20;

// Cells of a sheet that are shown as one. Rows count from 1 and columns from 0, both inclusive.
struct MergedRange {
  uint32_t top = 0;
  uint32_t bottom = 0;
  uint32_t left = 0;
  uint32_t right = 0;
};

struct Record {
  size_t line = 0;
  std::vector<std::string> cells;
  // For a workbook that is read as stored: the cells that are not text, without their spelling.
  std::vector<Cell> values;
  // The merged ranges that cover this row, from the left. Each one's value is in its first column.
  std::vector<MergedRange> merged;
  std::string error;
  std::string warning;
};

class RecordSource {
 public:
  virtual ~RecordSource() = default;

  // Overwrites `record`, or returns false at the end.
  virtual bool Next(Record& record) = 0;
  virtual std::optional<double> FractionRead() const = 0;

  // The file, if it is delimited text. There the cells may be badly encoded, and a row of another
  // length than the header is a sign of damage. Null for a workbook.
  virtual const TextSource* text() const = 0;

  // A worksheet's name and, once Next() has been called, its columns' styles.
  virtual Sheet Describe() const { return {}; }

  // What the user should know about the file as a whole.
  virtual std::string Notice() const { return {}; }
};

// Finds the header and the text column among `records`, and names the cells of the rows below.
std::unique_ptr<Reader> ReadTable(std::unique_ptr<RecordSource> records,
                                  const InputOptions& options);

}  // namespace xiyi::rows
