#pragma once

#include <string>
#include <string_view>

// Text as it is compared with terms and words.
namespace xiyi::translation {

// In NFKC, with straight apostrophes, single spaces and no space at either end.
std::u32string Normalised(std::string_view text);

// Without letter case, and as long as before.
std::u32string Folded(std::u32string text);

// Whether the two neighbours are parts of one word. Never so in scripts that are written without
// spaces, nor in Korean, whose particles are joined to their nouns.
bool AreJoined(char32_t before, char32_t after);

}  // namespace xiyi::translation
