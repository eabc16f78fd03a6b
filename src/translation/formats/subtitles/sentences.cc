#include "translation/formats/subtitles/sentences.h"

#include <unicode/uchar.h>

#include <utility>

#include "translation/markup/characters.h"

namespace xiyi::formats::subtitles {
namespace {

enum class Ending { kNone, kComma, kEllipsis, kFullStop, kOtherStop };

// What shows where a text begins and ends.
struct Shape {
  explicit Shape(std::string_view words) {
    using markup::IsAmong;
    char32_t before = 0;
    char32_t last = 0;
    bool in_word = false;
    for (size_t at = 0; at < words.size();) {
      const text::Character character = text::Decode(words, at);
      const char32_t code = character.code;
      at += character.size;
      const bool small = markup::IsLowerCase(code);
      if (markup::IsWordCharacter(code)) {
        if (first == 0) first = code;
        has_small_word |= small && !in_word;
        in_word = true;
      }
      in_word &= !text::IsSpace(code);
      has_small_letter |= small;
      spaceless |= markup::IsSpaceless(code) && markup::IsLetter(code);
      if (!text::IsSpace(code) && !IsAmong(code, U"\"'”’“»«」』》\u200E\u200F\u202C")) {
        before = std::exchange(last, code);
      }
    }
    const bool title = markup::IsListed(words.substr(words.rfind(' ') + 1),
                                        " Mr. Mrs. Ms. Dr. Prof. MR. MRS. DR. e.g. i.e. vs. ");
    if (IsAmong(last, U"…—–-") || (last == '.' && before == '.')) {
      ending = Ending::kEllipsis;
    } else if (IsAmong(last, U",;:，、；：،؛") || title) {
      ending = Ending::kComma;
    } else if (IsAmong(last, U".。．｡۔।॥։።။។།")) {
      ending = Ending::kFullStop;
    } else if (IsAmong(last, U"!?！？؟\u037E)]）】~～")) {
      ending = Ending::kOtherStop;
    }
  }

  char32_t first = 0;  // Letter or digit.
  Ending ending = Ending::kNone;
  bool has_small_letter = false;
  bool has_small_word = false;
  bool spaceless = false;
};

}  // namespace

bool EndsWithComma(const Part& part) { return Shape(part.words).ending == Ending::kComma; }

SentenceRules::SentenceRules(std::string_view file, CueFormat format) {
  // Enough to tell, and it keeps a file of long lines cheap.
  constexpr size_t kTailBytes = 64;
  const auto count = [&](const transcripts::Line& line) {
    std::string_view tail;
    SplitCueLine(file, line.span, format, transcripts::Tags::kAll, [&](const CuePiece& piece) {
      const std::string_view words = text::Trim(piece.span.In(file));
      if (piece.kind == CuePiece::kWords && !words.empty()) tail = words;
    });
    if (tail.empty()) return;
    const Shape shape(tail.substr(tail.size() - std::min(tail.size(), kTailBytes)));
    Count& counted = shape.spaceless ? spaceless_ : spaced_;
    ++counted.lines;
    // Chinese subtitles keep their question marks.
    counted.stops += shape.ending == Ending::kFullStop ||
                     (shape.ending == Ending::kOtherStop && !shape.spaceless &&
                      !tail.ends_with(']') && !tail.ends_with(')'));
  };
  ReadCues(file, format, [](const transcripts::Cue&) {}, count);
}

bool SentenceRules::HasStops(const Part& part) const {
  const Count& counted = part.spaceless ? spaceless_ : spaced_;
  return counted.stops > 0 && counted.stops * 10 >= counted.lines;
}

bool SentenceRules::Continues(const Part& last, const Part& next, int64_t pause_ms) const {
  if (pause_ms < 0 || pause_ms > kLongPauseMs || last.alone || next.begins) return false;
  if (last.speaker != next.speaker || last.spaceless != next.spaceless) return false;
  // Live captions may show a line again with each new word.
  if (next.words.starts_with(last.words)) return false;
  const Shape left(last.words);
  const Shape right(next.words);
  const bool small = markup::IsLowerCase(right.first);
  if (left.ending == Ending::kComma) return true;
  if (left.ending == Ending::kEllipsis) {
    return small || next.words.starts_with("...") || next.words.starts_with("…");
  }
  if (left.ending != Ending::kNone) return false;
  // Whoever leaves out full stops ends each cue with a clause. Only machines do not.
  if (!HasStops(last)) return pause_ms <= kShortPauseMs && (small || last.automatic);
  if (small) return true;
  if (last.dashed) return false;
  if (u_isupper(static_cast<UChar32>(right.first)) == 0) return true;
  // The capital may be that of a name, or may follow a title, a sign or a line of a song.
  if (!right.has_small_letter) return !left.has_small_letter;
  return left.has_small_word && (right.ending != Ending::kNone || next.words.starts_with("I "));
}

}  // namespace xiyi::formats::subtitles
