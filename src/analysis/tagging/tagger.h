#pragma once

#include <string_view>
#include <vector>

#include "analysis/task/questions.h"
#include "models/tagger.h"

// Marks a description in free wording, with the default model's encoder. The trainer's tagger.py
// builds the same prompt and has the same tags.
namespace xiyi::tagging {

inline constexpr size_t kMaxTokens = 2'000;

// Throws Error(kLimitExceeded) past kMaxTokens.
std::vector<task::Marking> Tag(std::string_view description, const models::Tagger& model,
                               kernels::Device& device);

}  // namespace xiyi::tagging
