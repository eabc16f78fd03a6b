#include "files/transcripts/cues.h"

namespace xiyi::transcripts {
namespace {

bool StartsWithWord(std::string_view file, const Line& line, Words words) {
  Cursor c(file, line.span);
  return c.Take(words) && (c.ended() || c.TakeSpaces());
}

void ReadTimedBlocks(std::string_view file, bool webvtt,
                     const std::function<void(const Cue&)>& on_cue,
                     const std::function<void(const Line&)>& on_text) {
  LineReader reader(file, /*doubled_cr=*/true);
  std::optional<Line> next = reader.Next();
  bool skipping = webvtt && next && StartsWithWord(file, *next, {"WEBVTT"});
  std::optional<size_t> timing_end;  // If the last line was a timing.
  while (next) {
    const Line line = *next;
    next = reader.Next();
    if (const auto timing = ReadTiming(file, line.span)) {
      on_cue({line.span, timing});
      skipping = false;
      timing_end = line.span.end;
      continue;
    }
    if (webvtt && line.after_blank) {
      // YouTube begins a cue with a line of one space.
      const bool in_cue = timing_end && !HoldsAny(text::Span{*timing_end, line.span.begin}.In(file),
                                                  {"\n\n", "\n\r", "\r\r"});
      skipping = !in_cue && StartsWithWord(file, line, {"WEBVTT", "NOTE", "STYLE", "REGION"});
    }
    timing_end.reset();
    if (skipping) continue;
    if (next && !next->after_blank && ReadTiming(file, next->span)) {
      const bool number = std::ranges::all_of(line.span.In(file), IsDigit);
      if (number || (webvtt && line.after_blank)) continue;  // The cue's identifier.
    }
    on_text(line);
  }
}

// The place of each field of an event. Text is the last, and may hold commas.
struct EventFormat {
  static constexpr size_t kAbsent = SIZE_MAX;

  size_t layer = 0;
  size_t start = 1;
  size_t end = 2;
  size_t style = 3;
  size_t speaker = 4;
  size_t effect = 8;
  size_t text = 9;
};

// Takes a field and its comma.
std::optional<text::Span> TakeEventField(std::string_view file, Cursor& c) {
  const size_t size = c.rest().find(',');
  if (size == std::string_view::npos) return std::nullopt;
  const text::Span field = text::Trim(file, {c.at(), c.at() + size});
  c.Skip(size + 1);
  return field;
}

// Nothing if it is the format of something else, such as styles.
std::optional<EventFormat> ReadEventFormat(std::string_view file, Cursor c) {
  constexpr size_t kAbsent = EventFormat::kAbsent;
  EventFormat format{kAbsent, kAbsent, kAbsent, kAbsent, kAbsent, kAbsent, 0};
  for (; const auto field = TakeEventField(file, c); ++format.text) {
    const auto is = [&](std::string_view name) { return IsName(field->In(file), name); };
    if (is("layer")) format.layer = format.text;
    if (is("start")) format.start = format.text;
    if (is("end")) format.end = format.text;
    if (is("style")) format.style = format.text;
    if (is("name") || is("actor")) format.speaker = format.text;
    if (is("effect")) format.effect = format.text;
  }
  return IsName(c.TrimmedRest().In(file), "text") ? std::optional(format) : std::nullopt;
}

// Takes the fields before the text.
Cue TakeEvent(std::string_view file, text::Span line, const EventFormat& format, Cursor& c) {
  Cue cue{line, {}};
  text::Span start;
  text::Span end;
  for (size_t index = 0; index < format.text; ++index) {
    const std::optional<text::Span> field = TakeEventField(file, c);
    if (!field) return {.line = line, .timing = {}, .lacks_text = true};
    if (index == format.layer) cue.layer = *field;
    if (index == format.start) start = *field;
    if (index == format.end) end = *field;
    if (index == format.style) cue.style = *field;
    if (index == format.speaker) cue.speaker = *field;
    if (index == format.effect) cue.effect = *field;
  }
  Cursor from(file, start);
  Cursor to(file, end);
  const std::optional<int64_t> start_ms = TakeClock(from);
  const std::optional<int64_t> end_ms = TakeClock(to);
  if (start_ms && end_ms) cue.timing = Timing{start, *start_ms, *end_ms};
  return cue;
}

// Sections need no tracking: an attachment's lines have no small letters, so none looks like these.
void ReadEvents(std::string_view file, const std::function<void(const Cue&)>& on_cue,
                const std::function<void(const Line&)>& on_text) {
  EventFormat format;
  LineReader reader(file);
  while (const std::optional<Line> line = reader.Next()) {
    Cursor c(file, line->span);
    if (c.Take({"Format:"})) {
      format = ReadEventFormat(file, c).value_or(format);
    } else if (c.Take({"Dialogue:"})) {
      const Cue cue = TakeEvent(file, line->span, format, c);
      on_cue(cue);
      if (!cue.lacks_text && !c.TrimmedRest().empty()) on_text({c.TrimmedRest()});
    }
  }
}

}  // namespace

std::optional<CueFormat> DeclaredCueFormat(std::string_view file) {
  const std::optional<Line> first = LineReader(file).Next();
  if (!first) return std::nullopt;
  if (StartsWithWord(file, *first, {"WEBVTT"})) return CueFormat::kVtt;
  if (IsName(first->span.In(file), "[script info]")) return CueFormat::kAss;
  return std::nullopt;
}

void ReadCues(std::string_view file, CueFormat format,
              const std::function<void(const Cue&)>& on_cue,
              const std::function<void(const Line&)>& on_text) {
  if (format == CueFormat::kAss) return ReadEvents(file, on_cue, on_text);
  ReadTimedBlocks(file, format == CueFormat::kVtt, on_cue, on_text);
}

}  // namespace xiyi::transcripts
