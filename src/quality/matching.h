#pragma once

#include <span>
#include <vector>

#include "quality/labelled.h"

namespace xiyi::quality {

// By overlap, two spans share at least half of their union's characters.
enum Measure : size_t { kExact, kOverlap };

struct Matching {
  std::vector<bool> right;  // For each result.
  std::vector<bool> found;  // For each answer.
};

// Pairs results with answers of the same label, one to one, the most confident first. A child
// counts only under a parent that overlaps its answer's.
Matching Match(const LabelledRow& row, std::span<const ExtractionResult> results, Measure measure);

// Leaves one of the results that have the same label, words and parent's words.
std::vector<ExtractionResult> WithoutRepeats(std::span<const ExtractionResult> results);

}  // namespace xiyi::quality
