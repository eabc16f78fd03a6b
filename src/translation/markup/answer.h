#pragma once

#include <string>
#include <string_view>
#include <vector>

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

}  // namespace xiyi::markup
