#pragma once

#include <cstddef>
#include <string>

namespace xiyi::rows {

enum class InputFormat { kAuto, kText, kJsonLines, kCsv, kTsv, kXlsx };

struct InputOptions {
  std::string path{};  // "-" is standard input.
  InputFormat format = InputFormat::kAuto;
  std::string column{};
  std::string sheet{};     // A name, or a position from 1.
  std::string encoding{};  // Any name that ICU knows. A byte-order mark overrules it.
  bool whole = false;      // The file is one row.
  size_t max_row_bytes = size_t{64} << 20;

  // What messages call the input.
  std::string Name() const { return path == "-" ? "standard input" : path; }
};

}  // namespace xiyi::rows
