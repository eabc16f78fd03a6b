#include "translation/control_tokens.h"

#include <algorithm>
#include <array>

#include "base/format.h"
#include "base/text/unicode.h"

namespace xiyi::translation {
namespace {

constexpr std::string_view kWordJoiner = "\u2060";

bool Has(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

// <s1>, </s1> or <s1/>.
bool IsPassageTag(std::string_view token) {
  const size_t digits = token.starts_with("</") ? 3 : 2;
  const size_t end = token.find_first_not_of("0123456789", digits);
  return token[0] == '<' && token[digits - 1] == 's' && end != token.npos && end > digits &&
         (token.substr(end) == ">" || token.substr(end) == "/>");
}

// Unlike [1] or [sic].
bool IsSquareToken(std::string_view token) {
  const auto is_capital = [](char byte) { return byte >= 'A' && byte <= 'Z'; };
  return std::ranges::count_if(token, is_capital) >= 3 || token.find_first_of("|_") != token.npos ||
         token.starts_with("[unused");
}

// What may be a control token at the start of `rest`, or nothing.
std::string_view TokenAt(std::string_view rest) {
  constexpr size_t kLongestToken = 96;
  const bool square = rest[0] == '[';
  if (!square && rest[0] != '<') return {};
  rest = rest.substr(0, kLongestToken);
  const size_t last = rest.find_first_of(square ? "[] \t\n" : "<> \t\n", 1);
  if (last == rest.npos || last == 1 || rest[last] != (square ? ']' : '>')) return {};
  const std::string_view token = rest.substr(0, last + 1);
  return (square ? IsSquareToken(token) : !IsPassageTag(token)) ? token : std::string_view();
}

// Others, such as <name> or [WARNING], may well be words to translate.
bool IsSurelyAToken(std::string_view token) {
  constexpr std::array<std::string_view, 7> kNames = {"s",   "bos",   "eos", "pad",
                                                      "unk", "think", "INST"};
  std::string_view name = token.substr(1, token.size() - 2);
  if (name.starts_with('/')) name.remove_prefix(1);
  return std::ranges::count(kNames, name) > 0 ||
         (token[0] == '<' && (Has(name, "|") || Has(name, "｜") || Has(name, "_")));
}

bool ReplaceEach(std::string& text, std::string_view old, std::string_view with) {
  const size_t first = text.find(old);
  for (size_t at = first; at != text.npos; at = text.find(old, at + with.size())) {
    text.replace(at, old.size(), with);
  }
  return first != text.npos;
}

}  // namespace

std::string EscapeControlTokens(std::string_view text) {
  std::string escaped;
  for (size_t at = 0; at < text.size(); ++at) {
    escaped += text[at];
    if (!TokenAt(text.substr(at)).empty()) escaped += kWordJoiner;
  }
  return escaped;
}

MaskedText::MaskedText(std::string_view passage) {
  size_t number = 0;
  for (size_t at = 0; at < passage.size();) {
    const std::string_view token = TokenAt(passage.substr(at));
    if (token.empty() || !IsSurelyAToken(token)) {
      text_ += passage[at++];
      continue;
    }
    do {
      ++number;
    } while (Has(passage, Formatted("<s{}>", number)) || Has(passage, Formatted("<s{}/>", number)));
    text_ += tokens_.emplace_back(Formatted("<s{}/>", number), token).first;
    at += token.size();
  }
}

std::string MaskedText::Restore(std::string_view reply) const {
  std::string restored(reply);
  for (const std::string bracket : {"<", "["}) {
    ReplaceEach(restored, bracket + std::string(kWordJoiner), bracket);
  }
  if (text::Trim(restored).empty()) return restored;
  for (const auto& [placeholder, token] : tokens_) {
    if (!ReplaceEach(restored, placeholder, token)) restored += token;
  }
  return restored;
}

}  // namespace xiyi::translation
