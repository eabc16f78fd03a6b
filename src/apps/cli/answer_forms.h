#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/text/token.h"
#include "service/analysis.h"
#include "service/named_tasks.h"
#include "service/prediction.h"
#include "xiyi/options.h"
#include "xiyi/result.h"
#include "xiyi/task.h"

// The forms of answers that only the command has: for a terminal and RexUniNLU's users.
namespace xiyi::cli {

struct Tokens {
  std::vector<text::Token> tokens;
  std::optional<Error> error;
};

// For a terminal.
std::string Describe(std::string_view text, const Outcome& outcome, const Task& task);
// Of one text with its tasks by name.
std::string Describe(std::string_view text, const service::Analyses& analyses);
// `index` is that of a text that was ranked.
std::string Describe(std::string_view text, const Prediction& prediction,
                     service::PredictionJob job, std::optional<size_t> index = {});
// The line above the rows of a sheet or a document.
std::string DescribeSource(std::string_view source);
std::string Describe(std::string_view text, const Tokens& answer);
std::string Describe(const Task& task);
// Its similarity, classes and text, which have not been made printable.
std::string DescribeNear(const NearExample& near);

// A range has both its ends.
std::string ValueOf(const ExtractionResult& result);

// The keys or columns that say where answers came from. Most options add none.
std::vector<std::string> ProvenanceColumns(const Options& options);

// {"output"} or {"error"}.
OrderedJson RexJson(std::string_view text, const Outcome& outcome);
// {"ids","offsets","tokens"}, with offsets in code points, or {"error"}.
OrderedJson TokensJson(std::string_view text, const Tokens& answer);

// For resuming an output that has no record: why this task and these options could not have added
// that object to a row, or nothing if they could.
std::string FindForeignAnswer(const OrderedJson& added, const Task& task, const Options& options);
std::string FindForeignAnswers(const OrderedJson& added, std::span<const service::TaskEntry> tasks);

}  // namespace xiyi::cli
