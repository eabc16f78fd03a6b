#pragma once

#include "analysis/conversation/excerpts.h"

namespace xiyi::analysis::conversation {

// The text by which a transcript is classified: all its turns, or only the words of one speaker.
// Throws if a speaker is asked for and it names none.
std::string Spoken(std::string_view transcript, std::string_view speaker);

// As Analyse, for a text that is speakers' turns.
scheduling::Job Follow(const models::Model& model, Query& query, Memory& memory);

}  // namespace xiyi::analysis::conversation
