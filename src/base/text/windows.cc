#include "base/text/windows.h"

#include <algorithm>
#include <utility>

namespace xiyi::text {
namespace {

// Kinds of boundary, from the worst to the best to cut at. Below kClause, windows overlap.
enum class Break { kCharacter, kWord, kClause, kLine, kSentence };

struct Cut {
  size_t offset;
  Break kind;
};

bool IsAmong(char32_t code, std::u32string_view set) { return set.find(code) != set.npos; }
bool IsAsciiLetter(char32_t code) { return (code | 0x20) >= 'a' && (code | 0x20) <= 'z'; }

// The start of the character that holds `offset`.
size_t CharacterStart(std::string_view text, size_t offset) {
  if (offset >= text.size()) return text.size();
  for (size_t back = 1; back <= std::min<size_t>(offset, 3); ++back) {
    if (Decode(text, offset - back).size > back) return offset - back;
  }
  return offset;
}

// "Dr." and "e.g.", but not "done."
bool EndsAbbreviation(std::string_view before) {
  size_t letters = 0;
  while (letters < 3 && letters < before.size() &&
         IsAsciiLetter(static_cast<unsigned char>(before[before.size() - 1 - letters]))) {
    ++letters;
  }
  return letters == 1 || letters == 2;
}

// The kind of boundary that follows the character `code` at `span`.
Break BreakAfter(std::string_view text, Span span, char32_t code) {
  if (IsAmong(code, U"。！？；…｡")) return Break::kSentence;
  if (IsAmong(code, U"\n\r\u2028\u2029")) return Break::kLine;
  if (code == U'，') return Break::kClause;
  if (IsAmong(code, U".!?;,")) {
    // Not inside 3.14, 1,000 or a URL.
    const char32_t next = span.end < text.size() ? Decode(text, span.end).code : ' ';
    if (next < 0x80 && !IsSpace(next) && !IsAmong(next, U"\"')")) return Break::kCharacter;
    if (code == ',') return Break::kClause;
    if (code != '.' || !EndsAbbreviation(text.substr(0, span.begin))) return Break::kSentence;
  }
  return IsSpace(code) || code == U'、' ? Break::kWord : Break::kCharacter;
}

enum class Prefer { kEarliest, kLatest };

// The best cut after a character of `range`. Cuts worse than a clause's count only within `slack`
// bytes of the preferred end, since they are no reason to give up much of a window.
Cut BestCut(std::string_view text, Span range, Prefer prefer, size_t slack) {
  const bool latest = prefer == Prefer::kLatest;
  Cut best{latest ? range.end : range.begin, Break::kCharacter};
  Break kind = Break::kCharacter;
  for (Span span{range.begin, range.begin}; span.begin < range.end; span.begin = span.end) {
    const Character character = Decode(text, span.begin);
    span.end = span.begin + character.size;
    // A closing quote or bracket belongs to the sentence before it.
    const bool closes = kind >= Break::kClause && IsAmong(character.code, U"”’」』）》】\"')！？…");
    if (!closes) kind = BreakAfter(text, span, character.code);
    const size_t distance = latest ? range.end - span.end : span.end - range.begin;
    if (kind == Break::kCharacter || (kind == Break::kWord && distance > slack)) continue;
    if (kind > best.kind || (kind == best.kind && latest) ||
        (closes && best.offset == span.begin)) {
      best = {span.end, kind};
    }
  }
  return best;
}

}  // namespace

std::optional<Window> WindowCutter::Next() {
  if (rest_.empty()) return std::nullopt;
  if (rest_.size() <= size_) return Window{std::exchange(rest_, {}), cut_, false};

  const size_t slack = size_ / 8;
  const Cut end = BestCut(text_, {rest_.begin, CharacterStart(text_, rest_.begin + size_)},
                          Prefer::kLatest, slack);
  const Window window{Trim(text_, {rest_.begin, end.offset}), cut_, end.kind < Break::kClause};
  cut_ = window.cut_after;
  rest_.begin = end.offset;
  if (cut_) {
    const size_t overlap = CharacterStart(text_, end.offset - 3 * slack);
    rest_.begin = BestCut(text_, {overlap, end.offset}, Prefer::kEarliest, slack).offset;
  }
  while (IsSpace(Decode(text_, rest_.begin).code)) rest_.begin += Decode(text_, rest_.begin).size;
  return window;
}

Span SpanAround(std::string_view text, Span centre, size_t size) {
  if (text.size() <= size) return {0, text.size()};
  const size_t spare = size - std::min(size, centre.size());
  // Room that one side cannot use goes to the other.
  const size_t after =
      std::min(text.size() - centre.end, spare - std::min(centre.begin, spare / 2));
  const size_t before = std::min(centre.begin, spare - after);

  Span around{0, text.size()};
  if (before < centre.begin) {
    const size_t first = std::min(centre.begin, CharacterStart(text, centre.begin - before + 3));
    around.begin = BestCut(text, {first, centre.begin}, Prefer::kEarliest, size / 8).offset;
  }
  if (centre.end + after < text.size()) {
    const size_t last = CharacterStart(text, centre.end + after);
    around.end = BestCut(text, {centre.end, last}, Prefer::kLatest, size / 8).offset;
  }
  return around;
}

}  // namespace xiyi::text
