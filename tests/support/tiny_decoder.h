#pragma once

#include "support/tiny_model.h"
#include "xiyi/translator_config.h"

namespace xiyi::testing {

// A dense Hunyuan with seeded weights, a token for each byte, and HY-MT 1.8B's special tokens.
struct TinyDecoder {
  static constexpr int32_t kStart = 260;
  static constexpr int32_t kUser = 262;
  static constexpr int32_t kAssistant = 263;
  static constexpr int32_t kEnd = 264;
  static constexpr int32_t kSystemEnd = 265;
  static constexpr size_t kVocabulary = 270;

  explicit TinyDecoder(uint64_t width = 64, uint64_t heads = 6);

  Json Tokenizer() const;

  // In two shards. Returns a configuration that loads it, with a cache beside it.
  TranslatorConfig Write(const std::filesystem::path& folder) const;

  Json config;
  TinyTensors weights;
  std::vector<std::string> special_tokens;  // From kStart on.
};

}  // namespace xiyi::testing
