#include "files/transcripts/cues.h"

#include <utility>

#include "files/transcripts/headings.h"
#include "files/transcripts/speakers.h"
#include "files/transcripts/stamps.h"

namespace xiyi::transcripts {
namespace {

constexpr size_t kMaxLinesAboveCues = 8;
constexpr size_t kMaxCueTagBytes = 256;

bool StartsWithWord(std::string_view transcript, const Line& line, Words words) {
  Cursor c(transcript, line.span);
  return c.Take(words) && (c.ended() || c.TakeSpaces());
}

// The size of the tag that `rest` starts with, or 0: <i>, </font>, <00:01.000> or {\an8}.
size_t SizeOfTag(std::string_view rest) {
  rest = rest.substr(0, kMaxCueTagBytes);
  if (rest.starts_with("{\\")) return rest.find('}') + 1;
  if (!rest.starts_with('<')) return 0;
  Cursor c(rest, {1, rest.size()});
  if (TakeStamp(c)) return c.Take({">"}) ? c.at() : 0;
  c.Take({"/"});
  const bool known = c.Take({"font", "lang", "ruby", "rt", "br", "b", "c", "i", "u", "v"}) &&
                     Cursor(c).Take({">", " ", ".", "/"});
  return known ? rest.find('>') + 1 : 0;
}

// A run of words between tags, or else the name in a <v> tag, or the start of a cue.
struct CuePart {
  enum Kind { kWords, kFirstWordsOfLine, kVoice, kTime } kind;
  text::Span span;
};

void SplitCueLine(std::string_view transcript, text::Span line, std::vector<CuePart>& parts) {
  CuePart::Kind kind = CuePart::kFirstWordsOfLine;
  size_t begin = line.begin;
  const auto add_words = [&](size_t end) {
    const text::Span words = text::Trim(transcript, {begin, end});
    if (!words.empty()) parts.push_back({std::exchange(kind, CuePart::kWords), words});
  };
  for (size_t at = line.begin; at < line.end;) {
    const std::string_view rest = transcript.substr(at, line.end - at);
    const std::string_view tag = rest.substr(0, SizeOfTag(rest));
    if (tag.empty()) {
      ++at;
      continue;
    }
    add_words(at);
    if (tag.starts_with("<v") && HoldsAny(tag, {" "})) {
      parts.push_back(
          {CuePart::kVoice, text::Trim(transcript, {at + tag.find(' '), at + tag.size() - 1})});
    }
    at += tag.size();
    begin = at;
  }
  add_words(line.end);
}

std::vector<CuePart> SplitCues(std::string_view transcript, std::span<const Line> lines) {
  const bool webvtt = StartsWithWord(transcript, lines[0], {"WEBVTT"});
  std::vector<CuePart> parts;
  bool skipping = false;
  for (size_t index = 0; index < lines.size(); ++index) {
    const Line& line = lines[index];
    if (const auto time = ReadTiming(transcript, line.span)) {
      parts.push_back({CuePart::kTime, *time});
      skipping = false;
      continue;
    }
    if (webvtt && (index == 0 || line.after_blank)) {
      skipping = StartsWithWord(transcript, line, {"WEBVTT", "NOTE", "STYLE", "REGION"});
    }
    if (skipping) continue;
    if (index + 1 < lines.size() && !lines[index + 1].after_blank &&
        ReadTiming(transcript, lines[index + 1].span)) {
      const bool number = std::ranges::all_of(line.span.In(transcript), IsDigit);
      if (number || (webvtt && line.after_blank)) continue;  // The cue's identifier.
    }
    SplitCueLine(transcript, line.span, parts);
  }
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
  if (StartsWithWord(transcript, lines[0], {"WEBVTT"})) return true;
  for (const Line& line : lines.first(std::min(lines.size(), kMaxLinesAboveCues))) {
    if (ReadTiming(transcript, line.span)) return true;
    // A chat may quote a timing.
    const std::optional<Heading> heading = ReadHeading(transcript, {&line, 1});
    if (heading && KindOfName(heading->speaker.In(transcript)) <= NameKind::kPerson) break;
  }
  return false;
}

std::vector<Turn> ReadCues(std::string_view transcript, std::span<const Line> lines) {
  const std::vector<CuePart> parts = SplitCues(transcript, lines);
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
