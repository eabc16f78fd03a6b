#pragma once

#include <span>
#include <string_view>

#include "runtime/generation/generator.h"
#include "xiyi/result.h"
#include "xiyi/task.h"

namespace xiyi::opinion {

inline constexpr size_t kExamplesInAPrompt = 8;

// The chat that asks a language model for a text's answer, with the answer's JSON schema:
//
//   system     instructions and the task, alike for all of its texts, so that a server caches them
//   user       {"text":…}   for each example, the nearest last
//   assistant  its answer
//   user       {"text":…}
//
// Whatever a user wrote is in a JSON string, in which nothing reads as a control token. A long
// example is left out, and no text is ever shortened.
generation::Request QuestionFor(const Task& task, std::span<const NearExample> nearest,
                                std::string_view text);

}  // namespace xiyi::opinion
