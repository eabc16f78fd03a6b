#pragma once

#include <cstdint>
#include <optional>

#include "files/transcripts/cursor.h"

namespace xiyi::transcripts {

// A time of day or of a recording, perhaps with a date.
struct Stamp {
  text::Span span;  // Of a range, the start.
  bool bracketed = false;
  // It has seconds or a date in figures, as tools write times and people seldom do.
  bool exact = false;
};

// Also takes brackets around it, and within them the end of a range.
std::optional<Stamp> TakeStamp(Cursor& cursor);

// Takes a time of a recording, such as 1:02:03,450 or 02:03.45, and returns its milliseconds.
std::optional<int64_t> TakeClock(Cursor& cursor);

// When a cue is shown.
struct Timing {
  text::Span start;
  int64_t start_ms = 0;
  int64_t end_ms = 0;
};

// If the line is a cue's timing: 00:01.000 --> 00:02.500, with any settings.
std::optional<Timing> ReadTiming(std::string_view transcript, text::Span line);

}  // namespace xiyi::transcripts
