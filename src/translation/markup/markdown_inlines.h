#pragma once

#include <cmark-gfm.h>

#include <optional>
#include <string_view>
#include <vector>

#include "translation/markup/tokens.h"

// cmark-gfm's positions of inline nodes are often wrong, so the nodes are laid along the text
// that they were parsed from. Spans are offsets into that `content`.
namespace xiyi::markup {

// Tokens that cover all of `content`, or nothing if the nodes do not match it.
std::optional<Tokens> AlignInlines(cmark_node* block, std::string_view content);

// Only the stretches of plain words, so that all around them stays as it is.
Tokens FindPlainWords(cmark_node* block, std::string_view content);

}  // namespace xiyi::markup
