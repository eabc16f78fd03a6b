#pragma once

#include <string_view>
#include <vector>

#include "base/text/unicode.h"

namespace xiyi::transcripts {

// Spans of the transcript. The speaker and the time are empty where it gives none.
struct Turn {
  text::Span speaker;
  text::Span time;
  // What was said, trimmed, in order and without markup. Never empty.
  std::vector<text::Span> lines;
};

// Reads the layouts of chat and meeting tools, SRT and WebVTT among them, in linear time. No words
// are left out: what nobody is named for is a turn without a speaker.
std::vector<Turn> ReadTurns(std::string_view transcript);

}  // namespace xiyi::transcripts
