#pragma once

#include <span>
#include <string>

#include "service/analysis.h"
#include "service/readings.h"

namespace xiyi::service {

// AnalysisService::Suggest. Where a model gives no readings, only the variety of words counts.
Suggestions SuggestTexts(std::span<const std::string> texts, const BoundTask& task, size_t count,
                         Readings& readings);

}  // namespace xiyi::service
