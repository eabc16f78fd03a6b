#pragma once

#include <span>
#include <string>

#include "compute/nn/decoder.h"
#include "models/pack.h"
#include "models/tokenizers/byte_bpe.h"
#include "xiyi/translator_config.h"

namespace xiyi::models {

struct LanguageModel {
  std::string name;
  std::string aliases;  // See DecoderFiles.
  Pack pack;            // Owns the memory that the other members point into.
  text::ByteBpe tokenizer;
  nn::Decoder decoder;
  std::span<const int32_t> end_tokens;  // Those that its settings name.
};

// Maps the model that `config` names, after downloading and packing it on `device` if need be.
// Packing holds only a part of one matrix in memory at a time.
LanguageModel LoadLanguageModel(const TranslatorConfig& config, kernels::Device& device);

}  // namespace xiyi::models
