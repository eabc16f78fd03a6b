#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/json.h"
#include "cli/arguments.h"
#include "text/token.h"
#include "xiyi/result.h"
#include "xiyi/task.h"

// What each output format adds to an input row.
namespace xiyi::cli {

class AnswerFormat {
 public:
  AnswerFormat(Format format, Task task);

  // Every key that an answer may have.
  const std::vector<std::string>& keys() const { return keys_; }

  OrderedJson Render(const Outcome& outcome) const;

 private:
  OrderedJson Cells(const std::vector<ExtractionResult>& results) const;

  Format format_;
  Task task_;
  std::vector<std::string> keys_;
};

// "ids", "offsets" in code points, and the "tokens" that those select.
OrderedJson RenderTokens(std::string_view text, std::span<const text::Token> tokens);

}  // namespace xiyi::cli
