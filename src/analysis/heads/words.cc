#include "analysis/heads/words.h"

#include <utf8proc.h>

#include <algorithm>

#include "analysis/identifiers/characters.h"

namespace xiyi::analysis::heads {
namespace {

bool IsIdeograph(char32_t code) {
  return identifiers::IsHan(code) || (code >= 0xF900 && code <= 0xFAFF) ||
         (code >= 0x20000 && code <= 0x3FFFF);
}

// Punctuation, a symbol or a space.
bool PartsWords(char32_t code) {
  const utf8proc_category_t category = utf8proc_category(static_cast<int32_t>(code));
  return text::IsSpace(code) ||
         (category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_SO);
}

char32_t CharacterBefore(std::string_view text, size_t offset) {
  for (size_t back = std::min<size_t>(offset, 4); back > 0; --back) {
    const text::Character character = text::Decode(text, offset - back);
    if (character.valid && character.size == back) return character.code;
  }
  return text::kReplacementCharacter;
}

// Whether there is a Chinese character near `offset`, with no space between.
bool IsWithinChinese(std::string_view text, size_t offset) {
  constexpr size_t kReachBytes = 64;
  const size_t back = std::min(offset, kReachBytes);
  std::string_view before = text.substr(offset - back, back);
  before.remove_prefix(before.rfind(' ') + 1);
  std::string_view after = text.substr(offset, kReachBytes);
  after = after.substr(0, after.find(' '));
  const std::string_view run = text.substr(offset - before.size(), before.size() + after.size());
  for (size_t at = 0; at < run.size();) {
    const text::Character character = text::Decode(run, at);
    if (IsIdeograph(character.code)) return true;
    at += character.size;
  }
  return false;
}

}  // namespace

bool ContinuesWord(const text::Tokenizer& tokenizer, std::string_view text, text::Token token,
                   size_t previous_end) {
  const size_t begin = token.span.begin;
  const char32_t first = begin < text.size() ? text::Decode(text, begin).code : U'\0';
  const char32_t before = CharacterBefore(text, begin);
  // A byte-level vocabulary spells a rare character with several tokens.
  const bool shares_character = begin < previous_end;
  if (IsIdeograph(first) || IsIdeograph(before)) return shares_character;
  if (const std::optional<bool> marked = tokenizer.ContinuesWord(token.id)) return *marked;
  if ((PartsWords(first) || PartsWords(before)) && IsWithinChinese(text, begin)) {
    return shares_character;
  }
  return begin > 0 && !text::IsSpace(first) && !text::IsSpace(before);
}

}  // namespace xiyi::analysis::heads
