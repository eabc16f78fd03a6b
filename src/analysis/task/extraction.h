#pragma once

#include <vector>

#include "analysis/task/phrase.h"
#include "xiyi/task.h"

namespace xiyi::task {

// The labels that a request for extraction asks for. Throws Error if it is not understood.
std::vector<Label> ReadExtraction(const Phrase& description);

// The words of an extraction request that surround the things asked for.

// Drops "请从合同中提取" or "把…找出来", and returns whether there was such an instruction. Before
// the `first` instruction anything may stand; a later one has to open its clause.
bool DropInstruction(Phrase& clause, bool first);

// Turns "文中有哪些X" or "what is the X" into "X", and returns whether the question was that
// simple.
bool ReduceQuestion(Phrase& question);

// Erases the clauses that only set the scene for the first instruction.
void ErasePreamble(const Phrase& description);

}  // namespace xiyi::task
