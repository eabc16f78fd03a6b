#pragma once

#include <optional>

#include "analysis/task/phrase.h"
#include "xiyi/task.h"

namespace xiyi::task {

// Whether `phrase` holds two or more names, without the help of commas.
bool HasChoice(const Phrase& phrase);

// The classes of "判断情感（正面/负面）".
std::optional<Phrase> ListInBracket(const Phrase& clause);

// Throws Error if it names no classes and implies none.
Task ReadClassification(const Phrase& description, bool multi);

}  // namespace xiyi::task
