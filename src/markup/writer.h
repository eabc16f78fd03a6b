#pragma once

#include <string>
#include <string_view>

#include "markup/answer.h"
#include "markup/frame.h"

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
};

// For every place but Markdown's.
std::string Write(const Pieces& pieces, const Frame& frame, const Surroundings& surroundings);

// Moves white space out of the ends of emphasis, where Markdown allows none. Comes before Wrap.
Pieces TightenEmphasis(const Pieces& pieces, const Frame& frame);

std::string WriteMarkdown(const Pieces& pieces, const Frame& frame,
                          const Surroundings& surroundings);

// The bytes of a piece that is no character.
std::string_view BytesOf(const Piece& piece, const Frame& frame);

void AppendReference(char32_t code, std::string& out);

}  // namespace xiyi::markup
