#pragma once

#include <vector>

#include "analysis/query.h"
#include "xiyi/result.h"

namespace xiyi::analysis {

// A finished query's findings, in the order and form that Outcome describes.
std::vector<ExtractionResult> ResultsOf(const Query& query);

}  // namespace xiyi::analysis
