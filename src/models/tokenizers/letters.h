#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/text/token.h"
#include "models/tokenizers/characters.h"

// Text that remembers where each character came from, as the `tokenizers` library does.
namespace xiyi::text {

// An ill-formed sequence is U+FFFD.
std::vector<Letter> LettersOf(std::string_view text);

std::string ToUtf8(std::span<const Letter> letters);

// Turns the spans of `tokens`, which are in order and not empty, from bytes of ToUtf8(letters) into
// the sources of the letters that they touch.
void PlaceInSource(std::span<const Letter> letters, std::span<Token> tokens);

// A character of a rewritten text. With a `change` of 1 it is new, and shares the source of the
// letter before. Otherwise it replaces one letter, and -change more after that are dropped.
struct Edit {
  char32_t code;
  int32_t change;
};

std::vector<Letter> Edited(std::span<const Letter> letters, std::span<const Edit> edits);

struct NormalForm {
  bool composed = false;
  bool compatible = false;
};

// Unlike utf8proc's own functions, it does not take quadratic time for a long run of marks.
std::vector<Letter> InNormalForm(std::span<const Letter> letters, NormalForm form, Unicode version);

}  // namespace xiyi::text
