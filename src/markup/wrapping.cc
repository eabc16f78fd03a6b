#include "markup/wrapping.h"

#include <algorithm>

#include "markup/characters.h"

namespace xiyi::markup {
namespace {

// The pieces that a break could replace: spaces, or none between Chinese characters. Some browsers
// show a break there as a space, so unless `anywhere` is set it must follow punctuation.
std::vector<text::Span> FindGaps(const Pieces& pieces, bool anywhere) {
  std::vector<text::Span> gaps;
  // To Markdown, a first line with nothing but a tag would start a block of HTML.
  bool begun = false;
  for (size_t i = 0; i < pieces.size(); ++i) {
    const char32_t code = pieces[i].code;
    if (begun && code == ' ') {
      const size_t begin = i;
      while (i + 1 < pieces.size() && pieces[i + 1].IsBlank()) ++i;
      gaps.push_back({begin, i + 1});
    } else if (begun && IsSpaceless(code) && IsLetter(code)) {
      const char32_t before = pieces[i - 1].code;
      if (IsAmong(before, U"，。、；：！？") ||
          (anywhere && IsSpaceless(before) && IsLetter(before))) {
        gaps.push_back({i, i});
      }
    }
    begun |= pieces[i].kind == Kind::kCharacter && !pieces[i].IsBlank();
  }
  return gaps;
}

}  // namespace

Pieces Wrap(const Pieces& pieces, const Frame& frame, size_t source_size) {
  const size_t count = frame.breaks.size();
  std::vector<text::Span> gaps = FindGaps(pieces, false);
  if (gaps.size() < count) gaps = FindGaps(pieces, true);
  const size_t placed = std::min(count, gaps.size());

  Pieces wrapped;
  size_t copied = 0;
  size_t next = 0;
  for (size_t i = 0; i < placed; ++i) {
    const size_t aim = frame.breaks[i].words_before * pieces.size() / source_size;
    const size_t latest = gaps.size() - (placed - i);
    while (next < latest && gaps[next].begin + gaps[next + 1].begin < 2 * aim) ++next;
    wrapped.insert(wrapped.end(), pieces.data() + copied, pieces.data() + gaps[next].begin);
    wrapped.push_back({Kind::kBreak, 0, i});
    copied = gaps[next++].end;
  }
  wrapped.insert(wrapped.end(), pieces.data() + copied, pieces.data() + pieces.size());
  for (size_t i = placed; i < count; ++i) {
    wrapped.push_back({Kind::kBreak, 0, i});
    if (IsMarkdown(frame.place) || frame.place == Place::kHtmlInMarkdown) {
      wrapped.push_back(Character(kFiller));
    }
  }
  return wrapped;
}

}  // namespace xiyi::markup
