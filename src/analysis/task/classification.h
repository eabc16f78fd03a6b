#pragma once

#include <optional>
#include <vector>

#include "analysis/task/phrase.h"
#include "xiyi/task.h"

namespace xiyi::task {

// Whether `phrase` holds two or more names, without the help of commas.
bool HasChoice(const Phrase& phrase);

// The classes of "判断情感（正面/负面）".
std::optional<Phrase> ListInBracket(const Phrase& clause);

// Throws Error if it names no classes and implies none.
Task ReadClassification(const Phrase& description, bool multi);

// Reads classes written in prose, from the first of them on, with the sentences that explain or
// divide them. With `two_levels`, what would be a class's examples are its subclasses.
std::vector<Label> ReadClasses(const Phrase& list, bool two_levels);

}  // namespace xiyi::task
