#pragma once

#include <string>
#include <vector>

#include "compute/nn/sequence.h"
#include "models/plain_math.h"

namespace xiyi::testing {

// DeBERTa-v2 as its definition reads, in doubles and straight from the checkpoint's tensors.
// `part` is the adapter's ("extract." or "classify."), or empty for RexUniNLU. Returns the head's
// row for each of the sequence's outputs.
std::vector<Vector> ReferenceOutputs(const TinyModel& model, const std::string& part,
                                     const nn::Sequence& sequence);

}  // namespace xiyi::testing
