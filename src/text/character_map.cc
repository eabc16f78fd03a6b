#include "text/character_map.h"

#include <utf8proc.h>

#include <cstring>

#include "base/error.h"

namespace xiyi::text {
namespace {

// Longer graphemes are mapped a character at a time.
constexpr size_t kLongestWholeGrapheme = 5;

size_t GraphemeEnd(std::string_view text, size_t begin) {
  utf8proc_int32_t state = 0;
  Character previous = Decode(text, begin);
  size_t end = begin + previous.size;
  while (end < text.size()) {
    const Character next = Decode(text, end);
    if (utf8proc_grapheme_break_stateful(static_cast<int32_t>(previous.code),
                                         static_cast<int32_t>(next.code), &state)) {
      break;
    }
    previous = next;
    end += next.size;
  }
  return end;
}

void Append(std::string_view replacement, Span source, std::vector<Letter>& letters) {
  for (size_t at = 0; at < replacement.size();) {
    const Character character = Decode(replacement, at);
    letters.push_back({character.code, source});
    at += character.size;
  }
}

}  // namespace

CharacterMap::CharacterMap(std::string_view table) {
  if (table.empty()) return;
  uint32_t size = 0;
  if (table.size() >= sizeof size) std::memcpy(&size, table.data(), sizeof size);
  if (table.size() < sizeof size + size) {
    Fail(ErrorCode::kModel, "the tokenizer's character map is cut short");
  }
  trie_ = table.substr(sizeof size, size);
  replacements_ = table.substr(sizeof size + size);
}

uint32_t CharacterMap::Unit(size_t index) const {
  uint32_t unit = 0;
  if (index < trie_.size() / sizeof unit)
    std::memcpy(&unit, &trie_[index * sizeof unit], sizeof unit);
  return unit;
}

std::optional<std::string_view> CharacterMap::Find(std::string_view bytes) const {
  // A unit holds a label in its low byte, then a flag for "a key ends here", a flag that scales
  // its offset by 256, and the offset. One with the top bit set holds a value instead.
  constexpr uint32_t kValue = 1U << 31;
  const auto offset = [](uint32_t unit) { return (unit >> 10) << ((unit & 0x200) != 0 ? 8 : 0); };
  size_t index = offset(Unit(0));
  for (const unsigned char byte : bytes) {
    index ^= byte;
    const uint32_t unit = Unit(index);
    if (byte == 0 || (unit & (kValue | 0xFF)) != byte) break;
    index ^= offset(unit);
    if ((unit & 0x100) == 0) continue;
    const size_t start = Unit(index) & ~kValue;
    if (start >= replacements_.size()) break;
    return replacements_.substr(start, replacements_.find('\0', start) - start);
  }
  return std::nullopt;
}

std::vector<Letter> CharacterMap::Apply(std::string_view text, Span span) const {
  text = text.substr(0, span.end);
  std::vector<Letter> letters;
  letters.reserve(span.size() / 2);
  for (size_t at = span.begin; at < span.end;) {
    const Span grapheme{at, GraphemeEnd(text, at)};
    if (grapheme.size() <= kLongestWholeGrapheme && IsValidUtf8(grapheme.In(text))) {
      if (const auto replacement = Find(grapheme.In(text))) {
        // A letter keeps its accents; the space that CRLF becomes is placed at the CR.
        Append(*replacement, text[at] == '\r' ? Span{at, at + 1} : grapheme, letters);
        at = grapheme.end;
      }
    }
    while (at < grapheme.end) {
      const Character character = Decode(text, at);
      const Span source{at, at + character.size};
      const std::string_view bytes = character.valid ? source.In(text) : "\uFFFD";
      Append(Find(bytes).value_or(bytes), source, letters);
      at = source.end;
    }
  }
  return letters;
}

}  // namespace xiyi::text
