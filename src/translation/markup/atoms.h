#pragma once

#include <string_view>
#include "translation/markup/run.h"

namespace xiyi::markup {

// Turns into atoms what a model must not see: placeholders, URLs, text that looks like a prompt's
// tags, and pairs with no text in them. Leaves the run paired.
void FindAtoms(Run& run);

// Makes one atom of each pair, given by the indexes of their kOpen in order. Leaves the run paired.
void CollapsePairs(Run& run, const std::vector<size_t>& opens);

// In the view of a run that patterns read, a letter of a script whose words follow a URL with no
// space between.
inline constexpr char kUnspacedLetter = '\x80';

// Where the URL ends whose beginning, up to any such letter, is `start`. `view` has a byte for each
// unit of `run`. The punctuation and the words of the sentence around the URL are left out.
size_t EndOfUrl(const Run& run, std::string_view view, text::Span start);

}  // namespace xiyi::markup
