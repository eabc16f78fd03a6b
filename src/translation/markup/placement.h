#pragma once

#include <string_view>

#include "translation/markup/answer.h"
#include "translation/markup/frame.h"

namespace xiyi::markup {

struct Placement {
  Pieces pieces;
  bool mended = false;
};

// The answer's characters, with each of the frame's tags once and in its own parent. Tags stay
// where the model put them if they can. The others go around the same words as in the source if
// the answer has them, and else where they stood in proportion. `words` is Passage::words.
Placement PlaceTags(const Pieces& answer, const Frame& frame, std::string_view words);

// Puts each of the frame's line breaks back, between words and about as far along as it was among
// the `source_size` bytes of Passage::words. Those that find no place go to the end.
Pieces Wrap(const Pieces& pieces, const Frame& frame, size_t source_size);

}  // namespace xiyi::markup
