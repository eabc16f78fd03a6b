#pragma once

#include <map>
#include <span>

#include "service/quality/labelled.h"

// Ties rows' answers to a task's labels.
namespace xiyi::quality {

// How many spans each label has that the task does not ask for.
using Unasked = std::map<std::string, size_t>;

// The labels that the rows without a task of their own use, in the order of their first use. There
// must be such a row, and the first settles the kind.
Task TaskOfAnswers(std::span<const LabelledRow> rows, bool multi);

// Gives `row` the task, spells its answers as the task does, and unfolds a class such as "a>b"
// into a and its child b. Spans of other labels are counted and left out; another class throws
// Error(kInvalidArgument).
void AssignTask(LabelledRow& row, const Task& task, Unasked& unasked);

}  // namespace xiyi::quality
