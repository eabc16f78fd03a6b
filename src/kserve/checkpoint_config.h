#pragma once

#include <string_view>

#include "kserve/config_file.h"
#include "xiyi/translator_config.h"

// What a configuration means for a language model's checkpoint. Failures are
// Error(kInvalidArgument).
namespace xiyi::kserve {

inline constexpr std::string_view kInputIds = "input_ids";
inline constexpr std::string_view kAttentionMask = "attention_mask";
inline constexpr std::string_view kOutputIds = "output_ids";

// Fills in what is left out, and checks the rest.
void CompleteForCheckpoint(inference::ModelConfig& config);

// `defaults`, with what a complete configuration says in their place.
TranslatorConfig TranslatorConfigOf(const inference::ModelConfig& config,
                                    TranslatorConfig defaults);

}  // namespace xiyi::kserve
