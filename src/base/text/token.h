#pragma once

#include <cstdint>

#include "base/text/unicode.h"

namespace xiyi::text {

struct Token {
  int32_t id;
  Span span;  // Of the text as given. Tokens of one character, such as ㎡, share its span.
};

// One character of normalised text, and where it came from.
struct Letter {
  char32_t code;
  Span source;
};

}  // namespace xiyi::text
