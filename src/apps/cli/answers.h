#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "base/text/token.h"
#include "xiyi/result.h"
#include "xiyi/task.h"

// An analyzer's answers in the forms that only the command has: for a terminal, a sheet, and
// RexUniNLU's users.
namespace xiyi::cli {

struct Tokens {
  std::vector<text::Token> tokens;
  std::optional<Error> error;
};

std::string Describe(std::string_view text, const Outcome& outcome, const Task& task);
std::string Describe(std::string_view text, const Tokens& answer);
std::string Describe(const Task& task);

// The columns that a task adds to a sheet, and an outcome's cells in them.
std::vector<std::string> ColumnsOf(const Task& task);
OrderedJson Cells(const Outcome& outcome, const Task& task,
                  const std::vector<std::string>& columns);

// {"output"} or {"error"}.
OrderedJson RexJson(std::string_view text, const Outcome& outcome);
// {"ids","offsets","tokens"}, with offsets in code points, or {"error"}.
OrderedJson TokensJson(std::string_view text, const Tokens& answer);

// For resuming an output that has no record: why `task` could not have added that object to a row,
// or nothing if it could.
std::string FindForeignAnswer(const OrderedJson& added, const Task& task);

}  // namespace xiyi::cli
