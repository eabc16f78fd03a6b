#pragma once

#include <string_view>
#include <vector>

#include "markup/frame.h"
#include "markup/writer.h"

// A placed answer on its way to being Markdown or HTML.
namespace xiyi::markup {

struct Cell {
  Kind kind = Kind::kCharacter;
  char32_t code = 0;
  std::string_view bytes = {};  // Of what is no character.
  const Tag* tag = nullptr;
  bool as_reference = false;  // Which makes punctuation of a letter.

  bool IsDelimiter() const { return tag != nullptr && tag->traits.emphasis; }
  bool IsUrl() const { return tag != nullptr && tag->traits.url; }
  bool IsBlank() const { return kind == Kind::kBreak || text::IsSpace(code); }
};

using Cells = std::vector<Cell>;

inline constexpr Cell kSpaceCell{Kind::kCharacter, ' '};

Cells CellsOf(const Pieces& pieces, const Frame& frame);

// The first character, as far as it is ASCII, of a cell or of what follows the passage.
char32_t FirstAt(const Cells& cells, size_t index, const Surroundings& surroundings);

// Whether a delimiter opens or closes emphasis depends on the characters beside it. This adds the
// spaces, and failing those the fillers, that make each do its job, those around the passage too.
Cells SecureEmphasis(Cells cells, const Surroundings& surroundings);

}  // namespace xiyi::markup
