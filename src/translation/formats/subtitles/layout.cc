#include "translation/formats/subtitles/layout.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "translation/formats/subtitles/gaps.h"
#include "translation/markup/characters.h"

namespace xiyi::formats::subtitles {
namespace {

// How far a cut may move to reach a clause's end, as a part of the smaller share beside it.
constexpr double kReachOfCues = 0.5;
constexpr double kReachOfLines = 0.3;
// The usual limit of broadcasters and streaming services.
constexpr size_t kLineColumns = 42;

RichText Join(std::span<const Part* const> parts, bool with_tags) {
  RichText rich;
  for (size_t i = 0; i < parts.size(); ++i) {
    const Part& part = *parts[i];
    if (i > 0 && !part.spaceless) rich.push_back({.text = " "});
    size_t at = 0;
    for (const Mark& mark : part.marks) {
      if (!with_tags || !mark.IsTag()) continue;
      rich.push_back({.text = part.words.substr(at, mark.at - at)});
      rich.push_back(
          {mark.kind == CuePiece::kOpen ? Kind::kOpen : Kind::kClose, std::string(mark.bytes)});
      at = mark.at;
    }
    rich.push_back({.text = part.words.substr(at)});
  }
  return rich;
}

// The marks point into the file, as those of `parts` do.
MarkedWords Flatten(const RichText& rich, std::span<const Part* const> parts) {
  MarkedWords flat;
  for (const Inline& piece : rich) {
    if (piece.kind == Kind::kCharacter) {
      flat.words += piece.text;
      continue;
    }
    for (const Part* part : parts) {
      const auto own = std::ranges::find(part->marks, piece.text, &Mark::bytes);
      if (own == part->marks.end()) continue;
      flat.marks.push_back({own->kind, own->bytes, flat.words.size()});
      break;
    }
  }
  return flat;
}

// Whether a tag stays on the left of a gap.
bool IsBefore(const Mark& mark, text::Span gap) {
  return mark.at < gap.begin || (mark.at <= gap.end && mark.kind == CuePiece::kClose);
}

std::vector<Gap> GapsIn(const MarkedWords& marked) {
  std::vector<Gap> gaps = GapsBetweenWords(marked.words);
  auto mark = marked.marks.begin();
  int depth = 0;
  for (Gap& gap : gaps) {
    for (; mark != marked.marks.end() && IsBefore(*mark, gap.span); ++mark) {
      depth += mark->kind == CuePiece::kOpen ? 1 : -1;
    }
    gap.in_pair = depth > 0;
  }
  return gaps;
}

// A pair that is cut is closed, and opened again in the next piece.
std::vector<MarkedWords> Cut(const MarkedWords& whole, std::span<const Gap> cuts) {
  const std::vector<Mark>& marks = whole.marks;
  std::vector<size_t> closes(marks.size());
  std::vector<size_t> open;
  for (size_t i = 0; i < marks.size(); ++i) {
    if (marks[i].kind == CuePiece::kOpen) {
      open.push_back(i);
    } else {
      closes[open.back()] = i;
      open.pop_back();
    }
  }
  std::vector<MarkedWords> pieces(cuts.size() + 1);
  size_t next = 0;
  for (size_t i = 0; i < pieces.size(); ++i) {
    const bool last = i == cuts.size();
    const text::Span span = text::Trim(
        whole.words,
        {i == 0 ? 0 : cuts[i - 1].span.end, last ? whole.words.size() : cuts[i].span.begin});
    MarkedWords& piece = pieces[i];
    piece.words = span.In(whole.words);
    const auto add = [&](size_t mark) {
      piece.marks.push_back(marks[mark]);
      piece.marks.back().at = std::clamp(marks[mark].at, span.begin, span.end) - span.begin;
    };
    for (const size_t mark : open) add(mark);
    for (; next < marks.size() && (last || IsBefore(marks[next], cuts[i].span)); ++next) {
      add(next);
      if (marks[next].kind == CuePiece::kOpen) {
        open.push_back(next);
      } else {
        open.pop_back();
      }
    }
    for (const size_t mark : std::views::reverse(open)) add(closes[mark]);
  }
  return pieces;
}

// One of the part's own marks, and the place in the share that it takes.
struct Placed {
  std::string_view bytes;
  text::Span span;  // The spaces that it replaces, if any.
};

// A line of the source, with the marks in it and the break after it.
struct SourceLine {
  text::Span words;
  std::vector<Mark> marks{};
  const Mark* line_break = nullptr;
};

std::vector<SourceLine> LinesOf(const Part& part, bool with_tags) {
  std::vector<SourceLine> lines = {{{0, part.words.size()}}};
  for (const Mark& mark : part.marks) {
    if (mark.kind == CuePiece::kBreak) {
      lines.back().words.end = mark.at;
      lines.back().line_break = &mark;
      lines.push_back({{mark.at, part.words.size()}});
    } else if (with_tags || !mark.IsTag()) {
      lines.back().marks.push_back(mark);
    }
  }
  return lines;
}

// The proportions of the translation's lines. They are the source's, unless only plain line ends
// are at stake and the translation is much shorter or longer.
std::vector<size_t> LineShares(const Part& part, std::span<const SourceLine> lines,
                               std::string_view words, bool may_add) {
  std::vector<size_t> shares;
  shares.reserve(lines.size());
  size_t widest = 1;
  bool plain = true;
  for (const SourceLine& line : lines) {
    const std::string_view own = text::Trim(line.words.In(part.words));
    shares.push_back(SizeOf(own));
    widest = std::max(widest, WidthOf(own));
    plain &= line.marks.empty() && (line.line_break == nullptr || line.line_break->IsLineEnd());
  }
  if (!plain) return shares;
  const size_t width = WidthOf(words);
  size_t count = lines.size();
  if (width * 4 < WidthOf(part.words) * 3) {
    count = std::clamp<size_t>((width + widest - 1) / widest, 1, count);
  }
  // A file whose own lines are long leaves the wrapping to the player.
  const bool too_wide = width > kLineColumns && (widest <= kLineColumns || width * 4 > widest * 5);
  if (count == 1 && may_add && too_wide) count = 2;
  return count == lines.size() ? shares : std::vector<size_t>(count, 1);
}

// Puts the marks of a source's line into a line of the translation, in their order and about as far
// along as they were. One that was within a word, as karaoke's are, may be so again.
void PlaceMarks(const Part& part, const SourceLine& line, std::string_view words, text::Span span,
                std::vector<Placed>& placed) {
  if (line.marks.empty()) return;
  const std::string_view own = span.In(words);
  const size_t size = SizeOf(own);
  const size_t source_size = SizeOf(line.words.In(part.words));
  const Gap start{{0, 0}, 0};
  const Gap end{{own.size(), own.size()}, size};
  std::vector<Gap> word_gaps = GapsBetweenWords(own);
  std::vector<Gap> character_gaps = GapsBetweenCharacters(own);
  word_gaps.insert(word_gaps.begin(), start);
  character_gaps.insert(character_gaps.begin(), start);

  const auto in_word = [&](size_t at) {
    const auto spaced = [](char32_t code) {
      return markup::IsWordCharacter(code) && !IsUnspaced(code);
    };
    return at > 0 && at < part.words.size() && part.words[at - 1] != ' ' &&
           spaced(text::Decode(part.words, at).code);
  };
  Gap gap = start;
  size_t reached = 0;
  size_t source_at = line.words.begin;
  size_t source_before = 0;
  bool after_open = false;
  for (const Mark& mark : line.marks) {
    const size_t passed = SizeOf(text::Span{source_at, mark.at}.In(part.words));
    source_at = mark.at;
    source_before += passed;
    if (source_before == source_size) {
      gap = end;
    } else if (passed > 0) {
      const std::vector<Gap>& gaps = in_word(mark.at) ? character_gaps : word_gaps;
      const size_t aim = source_before * size / source_size;
      auto nearest = std::ranges::lower_bound(gaps, aim, {}, &Gap::size_before);
      if (nearest == gaps.end() ||
          (nearest != gaps.begin() && aim - nearest[-1].size_before < nearest->size_before - aim)) {
        --nearest;
      }
      if (nearest->size_before > gap.size_before) {
        gap = *nearest;
      } else if (after_open && mark.kind == CuePiece::kClose && !part.automatic) {
        // A pair keeps at least a word.
        nearest = std::ranges::upper_bound(gaps, gap.size_before, {}, &Gap::size_before);
        gap = nearest == gaps.end() ? end : *nearest;
      }
    }
    after_open = mark.kind == CuePiece::kOpen;
    text::Span at = gap.span;
    if (mark.kind != CuePiece::kHardSpace) {
      const bool after_space = mark.at > 0 && part.words[mark.at - 1] == ' ';
      const bool before_space = mark.at < part.words.size() && part.words[mark.at] == ' ';
      const bool right = after_space || (!before_space && mark.kind != CuePiece::kClose);
      at.begin = at.end = right ? gap.span.end : gap.span.begin;
    }
    at.begin = std::max(at.begin, reached);
    reached = at.end = std::max(at.end, reached);
    placed.push_back({mark.bytes, {span.begin + at.begin, span.begin + at.end}});
  }
}

}  // namespace

std::optional<std::vector<Share>> TranslateSentence(std::span<const Part* const> parts,
                                                    Segments& segments) {
  // A pair that moved could cross the tags that do not.
  const bool with_tags = std::ranges::all_of(parts, &Part::paired);
  const Translated<RichText> made =
      segments.Translate(Join(parts, with_tags), {.offset = parts[0]->span.begin});
  if (!made.changed || segments.discarded()) return std::nullopt;

  const MarkedWords whole = Flatten(made.text, parts);
  std::vector<Gap> cuts;
  if (parts.size() > 1) {
    std::vector<size_t> sizes;
    sizes.reserve(parts.size());
    for (const Part* part : parts) sizes.push_back(SizeOf(part->words));
    cuts = ChooseGaps(GapsIn(whole), SizeOf(whole.words), sizes, kReachOfCues);
  }
  const std::vector<MarkedWords> pieces = Cut(whole, cuts);
  // With fewer words than cues, a word stays on the screen for several.
  std::vector<Share> shares;
  shares.reserve(parts.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    shares.push_back({pieces[i * pieces.size() / parts.size()], with_tags});
  }
  return shares;
}

std::string LayOut(const Part& part, const Share& share, CueFormat format,
                   std::string_view line_end) {
  const std::string_view words = share.words;
  const std::vector<SourceLine> lines = LinesOf(part, !share.has_tags);
  const std::vector<size_t> shares = LineShares(part, lines, words, !line_end.empty());
  std::vector<Gap> breaks;
  if (shares.size() > 1) breaks = ChooseGaps(GapsIn(share), SizeOf(words), shares, kReachOfLines);

  std::vector<Placed> placed;
  const text::Span end{words.size(), words.size()};
  size_t begin = 0;
  for (size_t i = 0; i < lines.size(); ++i) {
    const text::Span gap = i < breaks.size() ? breaks[i].span : end;
    PlaceMarks(part, lines[i], words, {begin, gap.begin}, placed);
    const Mark* own = lines[i].line_break;
    // A code is kept even if no words are left for it, but a blank line would end the cue.
    if (i < breaks.size() || (own != nullptr && !own->IsLineEnd())) {
      placed.push_back({own != nullptr ? own->bytes : line_end, gap});
    }
    begin = gap.end;
  }
  placed.push_back({"", end});

  std::string out;
  Escaper escaper(format, part.words, part.references);
  size_t at = 0;
  auto tag = share.marks.begin();
  for (const Placed& mark : placed) {
    const auto write_to = [&](size_t limit) {
      limit = std::max(at, std::min(limit, mark.span.begin));
      escaper.Append(words, {std::exchange(at, limit), limit}, out);
    };
    for (; tag != share.marks.end() && (mark.span == end || IsBefore(*tag, mark.span)); ++tag) {
      write_to(tag->at);
      out += tag->bytes;
    }
    write_to(mark.span.begin);
    out += mark.bytes;
    at = mark.span.end;
  }
  return out;
}

}  // namespace xiyi::formats::subtitles
