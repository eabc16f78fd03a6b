#pragma once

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

// The start of a cue, if the line is its timing: 00:01.000 --> 00:02.500, with any settings.
std::optional<text::Span> ReadTiming(std::string_view transcript, text::Span line);

}  // namespace xiyi::transcripts
