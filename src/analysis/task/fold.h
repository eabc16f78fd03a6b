#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/text/unicode.h"

namespace xiyi::task {

// These stand for a whole bracket and a whole quotation, so that no rule looks inside.
inline constexpr char32_t kBracket = 0x110000;
inline constexpr char32_t kQuotation = 0x110001;

// Lower case, half-width and simplified. White space becomes ' ' or '\n'.
char32_t FoldCharacter(char32_t code);

// A text as units: folded characters, brackets, quotations, and runs of white space, of which there
// is none at either end. A bracket that is never closed is the unit '(', and the last.
struct Folded {
  // `whole` must be valid UTF-8. Spans count from its start.
  Folded(std::string_view whole, text::Span part);

  size_t size() const { return codes.size(); }
  // 0 outside the text.
  char32_t operator[](size_t at) const { return at < size() ? codes[at] : 0; }
  text::Span Bytes(size_t begin, size_t end) const;
  // What the bracket or quotation holds.
  text::Span Inside(size_t at) const;

  std::string_view source;
  std::u32string codes;
  std::vector<text::Span> spans;
};

// `written` with its characters folded, and single spaces, but none between Chinese and Latin.
std::string FoldedKey(std::string_view written);

bool IsAscii(std::string_view words);

}  // namespace xiyi::task
