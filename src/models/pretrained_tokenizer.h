#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "base/file.h"
#include "models/pack.h"
#include "models/tokenizers/tokenizer.h"

// Packs the tokenizer of a folder that transformers saved, and reads the pack as a tokenizer.
namespace xiyi::models {

// Every file that a tokenizer may be read from.
inline constexpr std::array<std::string_view, 9> kTokenizerFiles = {"tokenizer.json",
                                                                    "tokenizer_config.json",
                                                                    "special_tokens_map.json",
                                                                    "added_tokens.json",
                                                                    "vocab.txt",
                                                                    "vocab.json",
                                                                    "merges.txt",
                                                                    "spm.model",
                                                                    "sentencepiece.bpe.model"};

// The special tokens of a model's input: `before` a text, `between` it and a second, and `after`.
struct Framing {
  std::span<const int32_t> before;
  std::span<const int32_t> between;
  std::span<const int32_t> after;
  // Whether a second text and the tokens after it have type 1.
  bool second_has_own_type = false;
};

// It gives the ids and offsets of transformers' AutoTokenizer, and so reads a special token that is
// typed in a text. It borrows its pack.
struct PretrainedTokenizer {
  std::shared_ptr<const text::Tokenizer> text;
  Framing framing;
};

// `model_type` names the tokenizer where its files do not. `lower_case` lowers a text first,
// whatever they say. Returns how many ids there are. Throws Error(kModel), naming the file and
// whatever in it xiyi does not implement.
size_t PackPretrainedTokenizer(const fs::path& folder, std::string_view model_type, bool lower_case,
                               PackWriter& writer);

PretrainedTokenizer ReadPretrainedTokenizer(const Pack& pack);

}  // namespace xiyi::models
