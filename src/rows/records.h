#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

// Tables as their formats give them, before any row is known to be the header.
namespace xiyi::rows {

class TextSource;

inline constexpr size_t kMaxColumns = 16384;  // As in Excel.

// The header must be among this many rows, blank ones aside.
inline constexpr size_t kHeaderSearchRows = 20;

struct Record {
  size_t line = 0;
  std::vector<std::string> cells;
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

  // What the user should know about the file as a whole.
  virtual std::string Notice() const { return {}; }
};

}  // namespace xiyi::rows
