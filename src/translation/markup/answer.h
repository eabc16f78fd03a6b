#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "translation/markup/frame.h"
#include "translation/markup/run.h"

namespace xiyi::markup {

// A character or tag of an answer, or later a line break.
struct Piece {
  Kind kind = Kind::kCharacter;
  char32_t code = 0;
  size_t index = 0;  // Into a Frame's tags or breaks. A model may have made it up.

  bool IsBlank() const { return kind == Kind::kCharacter && text::IsSpace(code); }
};

using Pieces = std::vector<Piece>;

inline Piece Character(char32_t code) { return {Kind::kCharacter, code}; }

// One line of valid characters, and tags as the model wrote them, however damaged.
Pieces ReadAnswer(std::string_view answer);

void TrimBlanks(Pieces& pieces);

std::string WordsOf(const Pieces& pieces);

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
