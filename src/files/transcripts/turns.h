#pragma once

#include <string>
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

// Reads the layouts of chat and meeting tools, subtitles among them, in linear time. No words
// are left out: what nobody is named for is a turn without a speaker.
std::vector<Turn> ReadTurns(std::string_view transcript);

// Adds a turn to a transcript that holds only such turns. ReadTurns gives them back whatever the
// words hold, except a turn of no words. Throws Error(kInvalidArgument) for a speaker or a time
// that holds a line break, or the marks that would end it.
void AppendTurn(std::string_view speaker, std::string_view time, std::string_view words,
                std::string& transcript);
// Whether it starts as those of AppendTurn do, and as no other text would.
bool HasAppendedTurns(std::string_view transcript);

}  // namespace xiyi::transcripts
