#pragma once

#include <string>
#include <string_view>

// The classes of characters that splitting, mending and escaping go by.
namespace xiyi::markup {

// Invisible, yet to Markdown neither white space nor punctuation.
inline constexpr char32_t kFiller = 0x200B;

inline bool IsAmong(char32_t code, std::u32string_view set) { return set.find(code) != set.npos; }
inline bool IsAsciiDigit(char32_t code) { return code >= '0' && code <= '9'; }
inline bool IsAsciiLetter(char32_t code) { return (code | 0x20) >= 'a' && (code | 0x20) <= 'z'; }
inline bool IsAsciiWord(char32_t code) { return IsAsciiDigit(code) || IsAsciiLetter(code); }
inline bool IsAsciiPunctuation(char32_t code) {
  return code > ' ' && code < 0x7F && !IsAsciiWord(code);
}

bool IsLetter(char32_t code);
bool IsLowerCase(char32_t code);
// A letter, a digit or a combining mark.
bool IsWordCharacter(char32_t code);
bool IsPunctuation(char32_t code);
bool IsSymbol(char32_t code);
// Of Chinese or Japanese, which put no spaces between words or sentences; their punctuation too.
bool IsSpaceless(char32_t code);
// What some program would end a line at.
bool IsLineEnd(char32_t code);
// Neither visible nor white space, and in most cases illegal in XML.
bool IsControl(char32_t code);
// Whether a reader sees the two as one character.
bool Cling(char32_t first, char32_t second);

// Where the last character begins, or 0 if there is none.
size_t LastCharacterAt(std::string_view bytes);

std::string AsciiLowerCase(std::string_view text);

// Whether `name` is in a list that has a space on both sides of each name.
bool IsListed(std::string_view name, std::string_view list);

}  // namespace xiyi::markup
