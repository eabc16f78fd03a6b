#include "translation/markup/characters.h"

#include <utf8proc.h>

namespace xiyi::markup {
namespace {

bool InCategories(char32_t code, utf8proc_category_t first, utf8proc_category_t last) {
  const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(code));
  return category >= first && category <= last;
}

}  // namespace

bool IsLetter(char32_t code) {
  return InCategories(code, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LO);
}

bool IsLowerCase(char32_t code) {
  return InCategories(code, UTF8PROC_CATEGORY_LL, UTF8PROC_CATEGORY_LL);
}

bool IsWordCharacter(char32_t code) {
  return InCategories(code, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_NO);
}

bool IsPunctuation(char32_t code) {
  return InCategories(code, UTF8PROC_CATEGORY_PC, UTF8PROC_CATEGORY_PO);
}

bool IsSymbol(char32_t code) {
  return InCategories(code, UTF8PROC_CATEGORY_SM, UTF8PROC_CATEGORY_SO);
}

bool IsSpaceless(char32_t code) {
  const auto within = [code](char32_t first, char32_t last) {
    return code >= first && code <= last;
  };
  return within(0x2E80, 0x312F) || within(0x31F0, 0x9FFF) || within(0xF900, 0xFAFF) ||
         within(0xFE30, 0xFE4F) || within(0xFF00, 0xFF9F) || within(0x20000, 0x3FFFF);
}

bool IsLineEnd(char32_t code) {
  return (code >= '\n' && code <= '\r') || code == 0x85 || code == 0x2028 || code == 0x2029;
}

bool IsControl(char32_t code) {
  if (code == '\t' || IsLineEnd(code)) return false;
  return code < ' ' || (code >= 0x7F && code < 0xA0) || code == 0xFFFE || code == 0xFFFF;
}

bool Cling(char32_t first, char32_t second) {
  return !utf8proc_grapheme_break(static_cast<utf8proc_int32_t>(first),
                                  static_cast<utf8proc_int32_t>(second));
}

size_t LastCharacterAt(std::string_view bytes) {
  size_t begin = bytes.size() - !bytes.empty();
  while (begin > 0 && bytes.size() - begin < 4 && (bytes[begin] & 0xC0) == 0x80) --begin;
  return begin;
}

std::string AsciiLowerCase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

bool IsListed(std::string_view name, std::string_view list) {
  return list.find(' ' + std::string(name) + ' ') != list.npos;
}

}  // namespace xiyi::markup
