#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// Checks of an answer's language. In doubt the answer is false.
namespace xiyi::translation {

// Whether `text` has the function words of another language of the same script, and hardly any of
// language `code`.
bool HasWordsOfAnotherLanguage(std::string_view text, std::string_view code);

// Whether the Chinese characters of `text` belong to another language than `code`: Chinese where
// Japanese is wanted or the reverse, or simplified where traditional is wanted or the reverse.
bool HasCharactersOfAnotherLanguage(std::u32string_view text, std::string_view code);

// Of any language that is written in Latin letters.
bool IsFunctionWord(const std::u32string& word);

}  // namespace xiyi::translation
