#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "files/transcripts/cursor.h"
#include "files/transcripts/stamps.h"

// Finds the cues of subtitles, for analysis and for translation.
namespace xiyi::transcripts {

enum class CueFormat {
  kSrt,
  kVtt,
  kAss,  // SSA too.
};

// What the file's first line names. SRT has no such line.
std::optional<CueFormat> DeclaredCueFormat(std::string_view file);

struct Cue {
  text::Span line;               // Its timing, or its whole event.
  std::optional<Timing> timing;  // An event's may be unreadable.
  // Fields of an event.
  text::Span speaker{};
  text::Span style{};
  text::Span layer{};
  text::Span effect{};
  bool lacks_text = false;  // It has too few fields.
};

// Calls `on_cue` at the start of each cue, and `on_text` for each line of text, which may also
// stand before the first cue or after a blank line. It passes over numbers, identifiers, headers,
// comments and styles. It never fails, and holds only two lines at a time.
void ReadCues(std::string_view file, CueFormat format,
              const std::function<void(const Cue&)>& on_cue,
              const std::function<void(const Line&)>& on_text);

}  // namespace xiyi::transcripts
