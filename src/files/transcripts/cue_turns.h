#pragma once

#include <span>
#include <vector>

#include "files/transcripts/cursor.h"
#include "files/transcripts/turns.h"

// Subtitles as a transcript.
namespace xiyi::transcripts {

bool HasCues(std::string_view transcript, std::span<const Line> lines);

// A cue that names nobody goes on with the last speaker's turn. Where there is no such speaker, it
// is a turn by itself. Turns of no words are among those returned.
std::vector<Turn> ReadCueTurns(std::string_view transcript);

}  // namespace xiyi::transcripts
