#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "support/random.h"
#include "translation/markup/document.h"

// Stand-ins for a translation model.
namespace xiyi::markup {

using Model = std::function<std::string(const std::string& passage)>;

template <size_t kSize>
std::string Pick(testing::Random& random, const char* const (&choices)[kSize]) {
  return choices[random.Below(kSize)];
}

// Gives every passage back as it is.
std::string Echo(const std::string& passage);

// Replaces all words with its own, Cyrillic or kana, among punctuation that means something in
// markup. It reorders sibling tags, but keeps each once and in its parent.
Model Careful(testing::Random& random);

// The same, but it drops, repeats, moves, damages and invents tags, and breaks lines.
Model Careless(testing::Random& random);

// The letters that only those two write, and all other letters.
std::string ModelLetters(std::string_view text);
std::string OtherLetters(std::string_view text);

struct Outcome {
  std::string text;
  std::string answers;  // End to end.
  size_t mended = 0;
};

// A passage fits if it has at most `most_bytes`.
Outcome Translated(std::string_view source, Markup markup, const Model& model,
                   size_t most_bytes = 400);

}  // namespace xiyi::markup
