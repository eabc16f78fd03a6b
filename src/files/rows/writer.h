#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/json.h"
#include "files/rows/output_file.h"
#include "files/rows/reader.h"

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
  // For CSV: more of them, which follow "error". A resumed table without any goes on without.
  std::vector<std::string> optional_columns{};
  // Whether a row of JSON Lines that has no field "text" gets one.
  bool adds_text = true;
  bool resume = false;
  // By name, all that changes answers. Resuming refuses an output that was made with others.
  OrderedJson settings = OrderedJson::object();
  // By name, another value that an output's record may have for a setting.
  OrderedJson former_settings = OrderedJson::object();
  // For an output with no record of its settings: why these could not have added that object to a
  // row, or nothing if they could. A table's cells are strings.
  std::function<std::string(const OrderedJson& added)> find_mismatch{};
  std::function<void(std::string_view message)> on_warning{};
  OutputFile::OnBeside on_beside{};
};

// A row as an earlier run wrote it.
struct EarlierRow {
  Outcome outcome = Outcome::kMissing;
  std::string bytes{};
  // It is answered, or the fault is in the input, so that another try would gain nothing.
  bool settled = false;
};

class Writer {
 public:
  virtual ~Writer() = default;

  // `added` is an object. Rows are held until Flush(), or until 64 KiB are waiting.
  virtual void Write(const Row& row, const OrderedJson& added, Outcome outcome) = 0;

  // Whether the output being resumed holds `row` next, settled. Call it for each input row in order
  // until it returns false. Throws, leaving the file as it is, if the output holds something else.
  virtual bool AlreadyWritten(const Row& row) = 0;

  // Call it for the row that was not already written, and for each after. It throws likewise, and
  // may run ahead of the writing on another thread.
  virtual EarlierRow Recall(const Row& row) = 0;

  // In place of Write(), for what Recall() gave.
  virtual void WriteAgain(const EarlierRow& row) = 0;

  // How many of the rows already written have an error.
  virtual size_t earlier_errors() const = 0;

  virtual void Flush() = 0;

  // Call at the end of the input. Throws if a resumed output has rows left over. Returns false if
  // the rows stay beside an earlier output, which is more complete.
  virtual bool Finish() = 0;
};

std::unique_ptr<Writer> OpenWriter(const OutputOptions& options);

}  // namespace xiyi::rows
