#pragma once

#include <span>

#include "quality/labelled.h"

// Ties rows' answers to a task's labels.
namespace xiyi::quality {

// The labels that the rows without a task of their own use, in the order of their first use.
Task TaskOfAnswers(std::span<const LabelledRow> rows, bool multi);

// Gives `row` the task, spells its answers as the task does, and unfolds a class such as "a>b"
// into a and its child b. Throws Error(kInvalidArgument) if an answer is no label of the task.
void AssignTask(LabelledRow& row, const Task& task);

}  // namespace xiyi::quality
