#include "xiyi/transcript.h"

#include "files/transcripts/turns.h"

namespace xiyi {

std::string Transcript(const std::vector<Turn>& turns) {
  std::string transcript;
  for (const Turn& turn : turns) {
    transcripts::AppendTurn(turn.speaker, turn.time, turn.text, transcript);
  }
  return transcript;
}

}  // namespace xiyi
