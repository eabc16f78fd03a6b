#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// Checks of an answer's language. In doubt the answer is false.
namespace xiyi::translation {

// Whether nearly all of `text` is in another language of the same script as language `code`.
bool HasWordsOfAnotherLanguage(std::string_view text, std::string_view code);

// Whether the Chinese characters of `text` belong to another language than `code`: Chinese where
// Japanese is wanted or the reverse, or simplified where traditional is wanted or the reverse.
bool HasCharactersOfAnotherLanguage(std::u32string_view text, std::string_view code);

// Whether the words in Latin letters are those of a language's running text, unlike a command's.
bool ReadsAsProse(std::u32string_view text);

}  // namespace xiyi::translation
