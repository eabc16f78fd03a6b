#pragma once

#include <vector>

#include "analysis/task/phrase.h"
#include "xiyi/task.h"

namespace xiyi::task {

// The labels that a request for extraction asks for. Throws Error if it is not understood.
std::vector<Label> ReadExtraction(const Phrase& description);

}  // namespace xiyi::task
