#pragma once

#include <span>
#include <vector>

#include "support/tiny_decoder.h"

namespace xiyi::testing {

// A Hunyuan or Llama as its definition reads, in doubles and straight from the checkpoint's
// tensors. Returns the logits after every token, end to end.
std::vector<double> ReferenceLogits(const TinyDecoder& model, std::span<const int32_t> ids);

}  // namespace xiyi::testing
