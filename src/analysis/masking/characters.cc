#include "analysis/masking/characters.h"

#include <utf8proc.h>

#include <algorithm>

namespace xiyi::masking {

char32_t Fold(char32_t code) {
  if (code != '\n' && code != '\r' && text::IsSpace(code)) return ' ';
  if (code >= U'！' && code <= U'～') code -= U'！' - U'!';
  if (IsAmong(code, U"‐‑‒–—−")) return '-';
  return code >= 'A' && code <= 'Z' ? code - 'A' + 'a' : code;
}

bool IsHan(char32_t code) {
  return (code >= 0x3400 && code <= 0x9FFF) || (code >= 0xF900 && code <= 0xFAFF) ||
         (code >= 0x20000 && code <= 0x323AF) || code == U'〇';
}

bool IsWordCharacter(char32_t code) {
  const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(code));
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
}

Characters::Characters(std::string_view text) : text_(text) {
  for (size_t at = 0; at < text.size();) {
    const text::Character character = text::Decode(text, at);
    if (!IsAmong(character.code, U"\u00AD\u200B\u200C\u200D\u200E\u200F\u2060\uFEFF")) {
      codes_ += Fold(character.code);
      offsets_.push_back(at);
    }
    at += character.size;
  }
}

text::Span Characters::BytesOf(Place place) const {
  const size_t last = offsets_[place.end - 1];
  return {offsets_[place.begin], last + text::Decode(text_, last).size};
}

Place Characters::PlaceOf(text::Span bytes) const {
  const auto index = [this](size_t offset) -> size_t {
    return std::ranges::lower_bound(offsets_, offset) - offsets_.begin();
  };
  return {index(bytes.begin), index(bytes.end)};
}

size_t Characters::Starting(size_t at, Words words) const {
  size_t longest = 0;
  for (const std::u32string_view word : words) {
    if (word.front() == (*this)[at] && In({at, size()}).starts_with(word))
      longest = std::max(longest, word.size());
  }
  return longest;
}

size_t Characters::Ending(size_t at, Words words) const {
  size_t longest = 0;
  for (const std::u32string_view word : words) {
    if (word.back() == (*this)[at - 1] && In({0, at}).ends_with(word))
      longest = std::max(longest, word.size());
  }
  return longest;
}

bool Characters::SplitsAWord(size_t at) const {
  const char32_t before = (*this)[at - 1];
  const char32_t after = (*this)[at];
  return (IsLatin(before) && IsLatin(after)) || (IsDigit(before) && IsDigit(after));
}

std::u32string Characters::KeyOf(Place place) const {
  std::u32string key;
  std::ranges::copy_if(In(place), std::back_inserter(key), IsWordCharacter);
  return key;
}

}  // namespace xiyi::masking
