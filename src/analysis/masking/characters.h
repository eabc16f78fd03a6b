#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/text/unicode.h"

namespace xiyi::masking {

// A half-open range of Characters.
using Place = text::Span;
using Words = std::span<const std::u32string_view>;

// Full-width and capital letters give ASCII's small ones, and a space within a line gives ' '.
char32_t Fold(char32_t code);

inline bool IsAmong(char32_t code, std::u32string_view codes) {
  return codes.find(code) != std::u32string_view::npos;
}
// These take folded characters.
inline bool IsDigit(char32_t code) { return code >= '0' && code <= '9'; }
inline bool IsLatin(char32_t code) { return code >= 'a' && code <= 'z'; }
inline bool IsAlphanumeric(char32_t code) { return IsDigit(code) || IsLatin(code); }
bool IsHan(char32_t code);
// A letter or digit of any script.
bool IsWordCharacter(char32_t code);

// A text's folded characters, without the invisible ones.
class Characters {
 public:
  explicit Characters(std::string_view text);

  size_t size() const { return codes_.size(); }
  // 0 outside the text, so that `at - 1` is safe at its start.
  char32_t operator[](size_t at) const { return at < size() ? codes_[at] : 0; }
  std::u32string_view In(Place place) const {
    return std::u32string_view(codes_).substr(place.begin, place.size());
  }

  text::Span BytesOf(Place place) const;
  Place PlaceOf(text::Span bytes) const;

  // The length of the longest of `words` that starts, or ends, at `at`. 0 if none does.
  size_t Starting(size_t at, Words words) const;
  size_t Ending(size_t at, Words words) const;

  // As the middle of "also" or of "2031" does.
  bool SplitsAWord(size_t at) const;
  // The same for each spelling of a value: its letters and digits alone.
  std::u32string KeyOf(Place place) const;

 private:
  std::string_view text_;
  std::u32string codes_;
  std::vector<size_t> offsets_;
};

}  // namespace xiyi::masking
