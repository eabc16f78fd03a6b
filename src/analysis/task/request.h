#pragma once

#include "analysis/task/phrase.h"

// The words of an extraction request that surround the things asked for.
namespace xiyi::task {

// Drops "请从合同中提取" or "把…找出来", and returns whether there was such an instruction. Before
// the `first` instruction anything may stand; a later one has to open its clause.
bool DropInstruction(Phrase& clause, bool first);

// Turns "文中有哪些X" or "what is the X" into "X", and returns whether the question was that
// simple.
bool ReduceQuestion(Phrase& question);

// Erases the clauses that only set the scene for the first instruction.
void ErasePreamble(const Phrase& description);

}  // namespace xiyi::task
