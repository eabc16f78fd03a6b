#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "base/json.h"
#include "rows/reader.h"

// Input rows with their results, written so that an interrupted run can be continued.
namespace xiyi::rows {

enum class OutputFormat { kJsonLines, kCsv };

struct OutputOptions {
  std::string path{};  // Empty or "-" is standard output.
  OutputFormat format = OutputFormat::kJsonLines;
  std::vector<std::string> input_columns{};  // For CSV: Reader::columns().
  // Every key that `added` may have; input columns of these names are renamed. For JSON Lines,
  // empty means "results", "output" and "error".
  std::vector<std::string> added_columns{};
  bool resume = false;
  std::string input_path{};  // InputOptions::path. An output that is the same file is refused.
};

class Writer {
 public:
  virtual ~Writer() = default;

  // `added` is an object. Rows are held until Flush(), or until 64 KiB are waiting.
  virtual void Write(const Row& row, const OrderedJson& added) = 0;

  // Whether the output being resumed holds `row` next. Call it for each input row in order until it
  // returns false. Throws, leaving the file as it is, if the output holds something else.
  virtual bool AlreadyWritten(const Row& row) = 0;

  // How many of the rows already written have an error.
  virtual size_t earlier_errors() const = 0;

  virtual void Flush() = 0;

  // Call at the end of the input. Flushes, and throws if a resumed output has rows left over.
  virtual void Finish() = 0;
};

// Without `resume`, empties an existing file.
std::unique_ptr<Writer> OpenWriter(const OutputOptions& options);

}  // namespace xiyi::rows
