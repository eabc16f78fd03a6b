#include "files/rows/xlsx/escapes.h"

#include <unicode/utf16.h>

#include <charconv>
#include <cstdint>
#include <optional>
#include <utility>

#include "base/format.h"
#include "base/text/unicode.h"

namespace xiyi::rows::xlsx {
namespace {

constexpr size_t kEscapeBytes = 7;

std::optional<char32_t> LeadingEscape(std::string_view text) {
  if (text.size() < kEscapeBytes || !text.starts_with("_x") || text[6] != '_') return std::nullopt;
  uint16_t unit = 0;
  if (std::from_chars(&text[2], &text[6], unit, 16).ptr != &text[6]) return std::nullopt;
  return unit;
}

}  // namespace

void Unescape(std::string& text) {
  if (text.find("_x") == std::string::npos) return;
  std::string plain;
  for (std::string_view rest = text; !rest.empty();) {
    std::optional<char32_t> code = LeadingEscape(rest);
    if (!code) {
      plain += rest.front();
      rest.remove_prefix(1);
      continue;
    }
    rest.remove_prefix(kEscapeBytes);
    if (const auto trail = LeadingEscape(rest);
        U16_IS_LEAD(*code) && trail && U16_IS_TRAIL(*trail)) {
      code = U16_GET_SUPPLEMENTARY(*code, *trail);
      rest.remove_prefix(kEscapeBytes);
    }
    text::AppendUtf8(U_IS_SURROGATE(*code) ? text::kReplacementCharacter : *code, plain);
  }
  text = std::move(plain);
}

std::string Escape(std::string_view text, std::string_view allowed) {
  std::string escaped;
  for (size_t at = 0; at < text.size();) {
    const auto [code, size, valid] = text::Decode(text, at);
    const bool control = code < ' ' && allowed.find(text[at]) == allowed.npos;
    if (control || code == 0xFFFE || code == 0xFFFF || LeadingEscape(text.substr(at))) {
      escaped += Formatted("_x{:04X}_", static_cast<unsigned>(code));
    } else {
      escaped += text.substr(at, size);
    }
    at += size;
  }
  return escaped;
}

}  // namespace xiyi::rows::xlsx
