#pragma once

#include "task/phrase.h"
#include "xiyi/task.h"

namespace xiyi::task {

// Erases the talk around a request: the clauses at either end that are sentences in their own
// right, and hold no list, no request and no rule. `kind` is what the description is read as.
void EraseBackground(const Phrase& description, TaskKind kind);

}  // namespace xiyi::task
