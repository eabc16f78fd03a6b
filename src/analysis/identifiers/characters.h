#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/text/unicode.h"

namespace xiyi::analysis::identifiers {

constexpr bool IsDigit(char32_t c) { return c >= '0' && c <= '9'; }
constexpr bool IsLetter(char32_t c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
constexpr bool IsAlphanumeric(char32_t c) { return IsDigit(c) || IsLetter(c); }
constexpr bool IsHan(char32_t c) { return c >= 0x3400 && c <= 0x9FFF; }
constexpr char32_t Lower(char32_t c) { return IsLetter(c) ? c | 0x20 : c; }
constexpr char Upper(char32_t c) { return static_cast<char>(IsLetter(c) ? c & ~0x20U : c); }
constexpr bool Among(char32_t c, std::u32string_view set) { return set.find(c) != set.npos; }

// ASCII for a full-width form, and for any kind of hyphen or of space within a line.
char32_t HalfWidth(char32_t c);

// '1' for 一 or 幺, as numbers are read out; 0 for a character that is no such digit.
char SpokenDigit(char32_t c);

using Words = std::initializer_list<std::u32string_view>;

// A text's characters in half width. Positions count characters. One outside the text, even one
// that has wrapped below zero, holds 0.
class Characters {
 public:
  explicit Characters(std::string_view text);

  size_t size() const { return codes_.size(); }
  char32_t operator[](size_t at) const { return at < codes_.size() ? codes_[at] : 0; }
  bool WrittenInAscii(size_t at) const { return offsets_[at + 1] - offsets_[at] == 1; }
  text::Span Bytes(size_t begin, size_t end) const { return {offsets_[begin], offsets_[end]}; }

  // These ignore case; give the words in lower case. The first two return the length of the first
  // word that fits, or 0.
  size_t StartsWith(size_t at, Words words) const;
  size_t EndsWith(size_t end, Words words) const;
  // Whether a word ends a few characters before `at`, with no digit between.
  bool Follows(size_t at, Words words) const;

 private:
  bool Has(size_t at, std::u32string_view word) const;

  std::u32string codes_;
  std::vector<size_t> offsets_;
};

// Whether the words just before `at` call what follows an order number or the like.
bool IsCalledSerial(const Characters& text, size_t at);

// Whether a unit stands at `at`, which makes the number before it a quantity.
bool IsUnit(const Characters& text, size_t at);

}  // namespace xiyi::analysis::identifiers
