#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/text/token.h"
#include "xiyi/options.h"
#include "xiyi/result.h"
#include "xiyi/task.h"

// The forms of answers that only the command has: for a terminal, a sheet, and RexUniNLU's users.
namespace xiyi::cli {

struct Tokens {
  std::vector<text::Token> tokens;
  std::optional<Error> error;
};

// For a terminal.
std::string Describe(std::string_view text, const Outcome& outcome, const Task& task);
std::string Describe(std::string_view text, const Tokens& answer);
std::string Describe(const Task& task);
// Its similarity, classes and text, which have not been made printable.
std::string DescribeNear(const NearExample& near);

// The keys or columns that say where answers came from. Most options add none.
std::vector<std::string> ProvenanceColumns(const Options& options);

// The columns that a task adds to a sheet, and an outcome's cells in them.
class Sheet {
 public:
  Sheet(Task task, const Options& options);

  // They end with "error".
  const std::vector<std::string>& columns() const { return columns_; }
  // The values, currencies, speakers and times of the labels that can have them.
  const std::vector<std::string>& detail_columns() const { return detail_columns_; }

  OrderedJson Cells(const Outcome& outcome) const;

 private:
  struct Detail {
    std::string label;
    std::string (*of)(const ExtractionResult&);
  };

  Task task_;
  std::vector<std::string> columns_;
  std::vector<std::string> detail_columns_;
  std::vector<Detail> details_;  // One for each of those.
};

// {"output"} or {"error"}.
OrderedJson RexJson(std::string_view text, const Outcome& outcome);
// {"ids","offsets","tokens"}, with offsets in code points, or {"error"}.
OrderedJson TokensJson(std::string_view text, const Tokens& answer);

// For resuming an output that has no record: why this task and these options could not have added
// that object to a row, or nothing if they could.
std::string FindForeignAnswer(const OrderedJson& added, const Task& task, const Options& options);

}  // namespace xiyi::cli
