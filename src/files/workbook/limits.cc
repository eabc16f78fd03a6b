#include "files/workbook/limits.h"

#include <unicode/unistr.h>

#include <algorithm>
#include <cctype>

#include "base/format.h"
#include "base/text/unicode.h"

namespace xiyi::workbook {
namespace {

constexpr size_t kEscapeLength = 7;

// An underscore needs it if it would start an escape. What follows the digits is not looked at,
// since it may become an escape itself.
bool NeedsEscape(char32_t code, std::string_view rest) {
  if (code == '_') {
    const auto is_digit = [](unsigned char byte) { return std::isxdigit(byte) != 0; };
    return rest.size() >= kEscapeLength && rest[1] == 'x' &&
           std::ranges::all_of(rest.substr(2, 4), is_digit) &&
           (rest[6] == '_' || static_cast<unsigned char>(rest[6]) < ' ' || rest[6] == '\xEF');
  }
  return (code < ' ' && code != '\n' && code != '\t') || code == 0xFFFE || code == 0xFFFF;
}

}  // namespace

std::string Escaped(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  for (size_t at = 0; at < text.size();) {
    const text::Character character = text::Decode(text, at);
    if (NeedsEscape(character.code, text.substr(at))) {
      out += Formatted("_x{:04X}_", static_cast<unsigned>(character.code));
    } else {
      text::AppendUtf8(character.code, out);
    }
    at += character.size;
  }
  return out;
}

std::string_view FittingStart(std::string_view text, size_t length) {
  if (text.size() * kEscapeLength <= length) return text;
  size_t at = 0;
  for (size_t used = 0; at < text.size();) {
    const text::Character character = text::Decode(text, at);
    used += NeedsEscape(character.code, text.substr(at)) ? kEscapeLength
            : character.code > 0xFFFF                    ? 2
                                                         : 1;
    if (used > length) break;
    at += character.size;
  }
  return text.substr(0, at);
}

size_t DisplayWidth(std::string_view text) {
  constexpr char32_t kFirstWide = 0x2E80;
  size_t widest = 0;
  for (size_t at = 0, width = 0; at < text.size();) {
    const text::Character character = text::Decode(text, at);
    width = character.code == '\n' ? 0 : width + (character.code >= kFirstWide ? 2 : 1);
    widest = std::max(widest, width);
    at += character.size;
  }
  return widest;
}

std::string NameKey(std::string_view name) {
  std::string key;
  return icu::UnicodeString::fromUTF8(text::Trim(name)).foldCase().toUTF8String(key);
}

std::string SheetNames::Take(std::string_view wanted) {
  constexpr size_t kMaxLength = 31;
  constexpr std::u32string_view kForbidden = U"[]:*?/\\\t\n";
  std::string allowed;
  for (size_t at = 0; at < wanted.size();) {
    const text::Character character = text::Decode(wanted, at);
    if (kForbidden.find(character.code) != std::u32string_view::npos ||
        NeedsEscape(character.code, wanted.substr(at))) {
      allowed += '-';
    } else {
      text::AppendUtf8(character.code, allowed);
    }
    at += character.size;
  }
  if (text::Trim(allowed).empty()) allowed = "Sheet";
  for (size_t number = 1;; ++number) {
    const std::string suffix = number == 1 ? "" : Formatted(" ({})", number);
    std::string name(FittingStart(allowed, kMaxLength - suffix.size()));
    name += suffix;
    for (char* end : {&name.front(), &name.back()}) {
      if (*end == '\'') *end = '-';
    }
    if (taken_.insert(NameKey(name)).second) return name;
  }
}

}  // namespace xiyi::workbook
