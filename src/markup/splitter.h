#pragma once

#include <functional>
#include <vector>

#include "markup/run.h"

namespace xiyi::markup {

// A half-open range of a run's units.
using Range = text::Span;

// Covers a paired run with the longest ranges that fit: of sentences, or else of clauses, words or
// characters. What cannot be cut is a range even if it does not fit.
std::vector<Range> Split(const Run& run, const std::function<bool(Range)>& fits);

}  // namespace xiyi::markup
