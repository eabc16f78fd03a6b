#pragma once

#include <span>
#include <string>
#include <string_view>

#include "generation/generator.h"
#include "markup/document.h"

// What a prompt shows beside its passage, within a number of tokens.
namespace xiyi::translation {

// As much of the end of `text` as fits.
std::string_view EndThatFits(std::string_view text, size_t tokens,
                             const generation::Generator& generator);

// The last `count` sentences of `passages`, or as many of them as fit, a passage's on each line.
std::string LastSentences(std::span<const markup::Passage> passages, size_t count, size_t tokens,
                          const generation::Generator& generator);

}  // namespace xiyi::translation
