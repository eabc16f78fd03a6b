#pragma once

#include "generation/generator.h"

// What all who serve a language model do alike.
namespace xiyi::kserve {

// For a request that sets none: ample for a translation, and no more, since memory is reserved.
size_t DefaultMaxTokens(size_t prompt_tokens);

// Brings the weights into memory. Throws Error.
void WarmUp(generation::Generator& generator);

}  // namespace xiyi::kserve
