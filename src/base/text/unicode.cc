#include "base/text/unicode.h"

#include <unicode/utf8.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdint>

namespace xiyi::text {

Character Decode(std::string_view text, size_t offset) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data() + offset);
  const auto available =
      static_cast<int32_t>(std::min<size_t>(text.size() - offset, U8_MAX_LENGTH));
  int32_t size = 0;
  UChar32 code = 0;
  U8_NEXT(bytes, size, available, code);  // NOLINT(bugprone-inc-dec-in-conditions)
  return {code < 0 ? kReplacementCharacter : static_cast<char32_t>(code), static_cast<size_t>(size),
          code >= 0};
}

void AppendUtf8(char32_t code, std::string& out) {
  std::array<utf8proc_uint8_t, U8_MAX_LENGTH> bytes{};
  const auto size = utf8proc_encode_char(static_cast<utf8proc_int32_t>(code), bytes.data());
  out.append(bytes.begin(), bytes.begin() + size);
}

size_t CountCodePoints(std::string_view text) {
  size_t count = 0;
  for (size_t at = 0; at < text.size(); at += Decode(text, at).size) ++count;
  return count;
}

size_t SkipCodePoints(std::string_view text, size_t offset, size_t count) {
  for (; count > 0 && offset < text.size(); --count) offset += Decode(text, offset).size;
  return offset;
}

bool IsValidUtf8(std::string_view text) {
  for (size_t at = 0; at < text.size();) {
    const Character character = Decode(text, at);
    if (!character.valid) return false;
    at += character.size;
  }
  return true;
}

std::string ToValidUtf8(std::string_view text) {
  std::string valid;
  valid.reserve(text.size());
  for (size_t at = 0; at < text.size();) {
    const Character character = Decode(text, at);
    AppendUtf8(character.code, valid);
    at += character.size;
  }
  return valid;
}

bool IsSpace(char32_t code) {
  if (code < 0x80) return code == ' ' || (code >= '\t' && code <= '\r');
  const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(code));
  return code == 0x85 || category == UTF8PROC_CATEGORY_ZS || category == UTF8PROC_CATEGORY_ZL ||
         category == UTF8PROC_CATEGORY_ZP;
}

Span Trim(std::string_view text, Span span) {
  text = text.substr(0, span.end);
  Span kept{span.end, span.end};
  for (size_t at = span.begin; at < span.end;) {
    const Character character = Decode(text, at);
    if (!IsSpace(character.code)) kept = {std::min(kept.begin, at), at + character.size};
    at += character.size;
  }
  return kept;
}

std::string_view Trim(std::string_view text) { return Trim(text, {0, text.size()}).In(text); }

}  // namespace xiyi::text
