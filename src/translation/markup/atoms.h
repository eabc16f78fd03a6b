#pragma once

#include "translation/markup/run.h"

namespace xiyi::markup {

// Turns into atoms what a model must not see: placeholders, URLs, text that looks like a prompt's
// tags, and pairs with no text in them. Leaves the run paired.
void FindAtoms(Run& run);

// Makes one atom of each pair, given by the indexes of their kOpen in order. Leaves the run paired.
void CollapsePairs(Run& run, const std::vector<size_t>& opens);

}  // namespace xiyi::markup
