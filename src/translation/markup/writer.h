#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "translation/markup/answer.h"
#include "translation/markup/frame.h"

// Writes a placed answer in the source's markup, so that none of its characters becomes markup.
namespace xiyi::markup {

// The source on both sides of a passage.
struct Surroundings {
  std::string_view before;
  std::string_view own;
  std::string_view after;
  // Whether another passage touches it there, whose words may be anything.
  bool passage_before = false;
  bool passage_after = false;
  std::string_view asked{};  // Passage::text.
};

// For every place but Markdown's.
std::string Write(const Pieces& pieces, const Frame& frame, const Surroundings& surroundings);

// Moves white space out of the ends of emphasis, where Markdown allows none. Comes before Wrap.
Pieces TightenEmphasis(const Pieces& pieces, const Frame& frame);

std::string WriteMarkdown(const Pieces& pieces, const Frame& frame,
                          const Surroundings& surroundings);

void AppendReference(char32_t code, std::string& out);

// A piece of an answer, with the source bytes of its tag or line break.
struct Cell {
  Kind kind = Kind::kCharacter;
  char32_t code = 0;
  std::string_view bytes = {};  // Of what is no character.
  const Tag* tag = nullptr;
  bool as_reference = false;  // Written as &#N;, which Markdown takes for punctuation.

  bool IsDelimiter() const { return tag != nullptr && tag->traits.emphasis; }
  bool IsUrl() const { return tag != nullptr && tag->traits.url; }
  bool IsBlank() const { return kind == Kind::kBreak || text::IsSpace(code); }
};

using Cells = std::vector<Cell>;

inline constexpr Cell kSpaceCell{Kind::kCharacter, ' '};

Cells CellsOf(const Pieces& pieces, const Frame& frame);

// The cells that an echo would have.
Cells SourceCells(const Frame& frame, const Surroundings& surroundings);

// Writes cells so that no sign which the model added is Markdown, or syntax of its extensions.
std::string EscapeMarkdown(const Cells& cells, const Frame& frame,
                           const Surroundings& surroundings);

// The last character before a cell, as far as it is ASCII.
char32_t LastBefore(const Cells& cells, size_t index, const Surroundings& surroundings);

// The first character, as far as it is ASCII, of a cell or of what follows the passage.
char32_t FirstAt(const Cells& cells, size_t index, const Surroundings& surroundings);

// Escapes for template engines, maths renderers and extensions: for each of an answer's cells, the
// bytes to write, or nothing if the parser's own rules decide.
// What the source escaped stays escaped, in Markdown what it left bare stays bare, and the model's
// words open no template or formula.
std::vector<std::string_view> ForeignEscapes(const Cells& cells, const Frame& frame,
                                             const Surroundings& surroundings);

}  // namespace xiyi::markup
