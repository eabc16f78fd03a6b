#pragma once

#include <span>
#include <string_view>

#include "service/tasks.h"
#include "xiyi/result.h"

namespace xiyi::service {

// Gives an upstream's spans what the engine gives its own: values, and in a conversation their
// speakers and times. Classes stay as they are.
void CompleteSpans(std::span<ExtractionResult> results, std::string_view source,
                   const BoundTask& task);

}  // namespace xiyi::service
