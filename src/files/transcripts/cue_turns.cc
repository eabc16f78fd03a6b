#include "files/transcripts/cue_turns.h"

#include <utility>

#include "files/transcripts/cue_tags.h"
#include "files/transcripts/cues.h"
#include "files/transcripts/headings.h"
#include "files/transcripts/speakers.h"

namespace xiyi::transcripts {
namespace {

constexpr size_t kMaxLinesAboveCues = 8;

// A run of words between tags, or else a speaker's name, or the start of a cue.
struct CuePart {
  enum Kind { kWords, kFirstWordsOfLine, kVoice, kTime } kind;
  text::Span span;
};

std::vector<CuePart> SplitCues(std::string_view transcript) {
  const CueFormat format = DeclaredCueFormat(transcript).value_or(CueFormat::kSrt);
  std::vector<CuePart> parts;
  const auto on_cue = [&](const Cue& cue) {
    if (cue.timing) parts.push_back({CuePart::kTime, cue.timing->start});
    if (!cue.speaker.empty()) parts.push_back({CuePart::kVoice, cue.speaker});
  };
  const auto on_text = [&](const Line& line) {
    CuePart::Kind kind = CuePart::kFirstWordsOfLine;
    SplitCueLine(transcript, line.span, format, Tags::kCertain, [&](const CuePiece& piece) {
      if (piece.kind == CuePiece::kWords) {
        const text::Span words = text::Trim(transcript, piece.span);
        if (!words.empty()) parts.push_back({std::exchange(kind, CuePart::kWords), words});
      } else if (piece.voice) {
        parts.push_back({CuePart::kVoice, *piece.voice});
      } else if (piece.kind == CuePiece::kBreak && format == CueFormat::kAss) {
        kind = CuePart::kFirstWordsOfLine;
      }
    });
  };
  ReadCues(transcript, format, on_cue, on_text);
  return parts;
}

// Subtitles mark a change of speaker with a dash or with arrows.
text::Span WithoutChangeMark(std::string_view transcript, text::Span words) {
  Cursor c(transcript, words);
  return c.Take({"- ", ">>", "&gt;&gt;"}) ? c.TrimmedRest() : words;
}

std::optional<Heading> HeadingInCue(std::string_view transcript, const CuePart& part) {
  if (part.kind != CuePart::kFirstWordsOfLine) return std::nullopt;
  auto heading = ReadUntimedHeading(transcript, WithoutChangeMark(transcript, part.span));
  const bool sound = heading && heading->layout == Layout::kBracketedName && heading->words.empty();
  return sound ? std::nullopt : heading;  // As in [Music].
}

}  // namespace

bool HasCues(std::string_view transcript, std::span<const Line> lines) {
  if (DeclaredCueFormat(transcript)) return true;
  for (const Line& line : lines.first(std::min(lines.size(), kMaxLinesAboveCues))) {
    if (ReadTiming(transcript, line.span)) return true;
    // A chat may quote a timing.
    const std::optional<Heading> heading = ReadHeading(transcript, {&line, 1});
    if (heading && KindOfName(heading->speaker.In(transcript)) <= NameKind::kPerson) break;
  }
  return false;
}

std::vector<Turn> ReadCueTurns(std::string_view transcript) {
  const std::vector<CuePart> parts = SplitCues(transcript);
  Speakers speakers;
  for (const CuePart& part : parts) {
    if (const auto heading = HeadingInCue(transcript, part)) {
      speakers.Count(heading->speaker.In(transcript));
    }
  }
  std::vector<Turn> turns(1);
  text::Span time;
  bool voiced = false;
  for (const CuePart& part : parts) {
    if (part.kind == CuePart::kTime) {
      time = part.span;
      if (turns.back().speaker.empty()) turns.push_back({{}, time, {}});
      continue;
    }
    if (part.kind == CuePart::kVoice) {
      voiced = true;
      turns.push_back({part.span, time, {}});
      continue;
    }
    text::Span words = part.span;
    if (part.kind == CuePart::kFirstWordsOfLine && !voiced) {
      words = WithoutChangeMark(transcript, words);
      const std::optional<Heading> heading = HeadingInCue(transcript, part);
      if (heading && speakers.Admits(heading->speaker.In(transcript), heading->doubtful)) {
        speakers.Add(heading->speaker.In(transcript));
        turns.push_back({heading->speaker, time, {}});
        words = heading->words;
      } else if (words != part.span) {
        turns.push_back({{}, time, {}});
      }
    }
    if (!words.empty()) turns.back().lines.push_back(words);
  }
  return turns;
}

}  // namespace xiyi::transcripts
