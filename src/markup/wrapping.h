#pragma once

#include "markup/answer.h"
#include "markup/frame.h"

namespace xiyi::markup {

// Puts each of the frame's line breaks back, between words and about as far along as it was among
// the `source_size` bytes of Passage::words. Those that find no place go to the end.
Pieces Wrap(const Pieces& pieces, const Frame& frame, size_t source_size);

}  // namespace xiyi::markup
