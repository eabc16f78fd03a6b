#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "analysis/masking/detection.h"

namespace xiyi::masking {

// It has one span for each finding.
Masked Replace(std::string_view source, std::span<const Finding> findings, MaskStyle style);

// Moves results about `masked` to `source`. One that holds part of a replacement gets all that
// it replaced, and those that thereby become the same are one.
std::vector<ExtractionResult> Restore(std::vector<ExtractionResult> results,
                                      std::string_view source, std::span<const Finding> findings,
                                      const Masked& masked);

}  // namespace xiyi::masking
