#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/text/unicode.h"

// The places where words may be divided among cues or lines.
namespace xiyi::formats::subtitles {

// Of a script that has no spaces between words, such as Chinese or Thai.
bool IsUnspaced(char32_t code);

// In columns, of which a Chinese character takes two. Spaces have no size, but do have a width.
size_t SizeOf(std::string_view words);
size_t WidthOf(std::string_view words);

struct Gap {
  enum Kind { kSentence, kClause, kWord };

  text::Span span;     // Its spaces, if it has any.
  size_t size_before;  // Of all the words before it.
  Kind kind = kWord;
  bool in_pair = false;
};

// Each has a letter or a digit between it and its neighbours, and between it and either end.
std::vector<Gap> GapsBetweenWords(std::string_view words);
std::vector<Gap> GapsBetweenCharacters(std::string_view words);

// Divides words of `size` in the proportions of `shares`. Returns a gap between each two shares, or
// every gap if there are too few. A cut moves by up to `reach` of a share to a clause's end.
std::vector<Gap> ChooseGaps(std::span<const Gap> gaps, size_t size, std::span<const size_t> shares,
                            double reach);

}  // namespace xiyi::formats::subtitles
