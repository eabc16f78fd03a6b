#pragma once

#include <sys/types.h>

#include "rows/reader.h"

namespace xiyi::cli {

// Whether `path`, where "-" is standard input, is a pipe or a terminal.
bool IsStream(const std::string& path);

// An input that can be read more than once. A stream is first read to its end, into memory.
class Rereadable {
 public:
  // Throws Error(kLimitExceeded) for a stream of more than `input.max_row_bytes`.
  explicit Rereadable(rows::InputOptions input);

  // For one reading from the start.
  const rows::InputOptions& Rewound() const;

 private:
  rows::InputOptions input_;
  off_t start_ = 0;  // Of standard input.
};

}  // namespace xiyi::cli
