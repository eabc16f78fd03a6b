#pragma once

#include <string_view>

#include "models/tokenizers/tokenizer.h"

namespace xiyi::analysis::heads {

// Whether a token of `text` belongs to the word of the one before it, which ends at `previous_end`.
//
// The rules are those of transformers' pipeline: a vocabulary's own marks if it has them, and
// otherwise that words are parted by spaces. Chinese has none, so there each character is a word,
// and so is each mark of punctuation.
bool ContinuesWord(const text::Tokenizer& tokenizer, std::string_view text, text::Token token,
                   size_t previous_end);

}  // namespace xiyi::analysis::heads
