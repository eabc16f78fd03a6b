#include "translation/halves.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "text/unicode.h"
#include "translation/scripts.h"

namespace xiyi::translation {

std::vector<std::string> HalvesOf(std::string_view passage) {
  std::optional<std::pair<bool, size_t>> best;  // Whether it is a mere clause, and its imbalance.
  size_t cut = 0;
  int depth = 0;
  for (size_t at = 0; at < passage.size();) {
    const std::string_view rest = passage.substr(at);
    if (rest.starts_with("<s") || rest.starts_with("</s")) {
      const std::string_view tag = rest.substr(0, rest.find('>') + 1);
      if (tag.find_first_not_of("</s0123456789>") == tag.npos && tag.size() > 3 &&
          !tag.ends_with("/>")) {
        depth += tag[1] == '/' ? -1 : 1;
      }
    }
    const text::Character character = text::Decode(passage, at);
    at += character.size;
    const auto code = static_cast<UChar32>(character.code);
    if (depth != 0 || at == passage.size() ||
        u_hasBinaryProperty(code, UCHAR_TERMINAL_PUNCTUATION) == 0) {
      continue;
    }
    // Not inside 3.5, nor before a closing quotation mark.
    const auto next = static_cast<UChar32>(text::Decode(passage, at).code);
    if (next != ' ' && (code < 0x80 || u_ispunct(next) != 0)) continue;
    const size_t after = passage.size() - at;
    const std::pair rank(u_hasBinaryProperty(code, UCHAR_S_TERM) == 0,
                         std::max(at, after) - std::min(at, after));
    if (!best || rank < *best) {
      best = rank;
      cut = at;
    }
  }
  const std::string_view first = text::Trim(passage.substr(0, cut));
  const std::string_view second = text::Trim(passage.substr(cut));
  if (WeightOf(first) == 0 || WeightOf(second) == 0) return {};
  return {std::string(first), std::string(second)};
}

}  // namespace xiyi::translation
