#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/task/phrase.h"
#include "analysis/task/words/implied.h"
#include "xiyi/task.h"

// What descriptions of both kinds share.
namespace xiyi::task {

// Throws Error(kInvalidArgument) with `reason` and with wordings that work.
[[noreturn]] void FailToUnderstand(std::string_view reason);

// The start of `phrase` in quotation marks, for a message.
std::string Quoted(const Phrase& phrase);

// Erases what asks for no label: thanks, output formats, what to do when nothing is found. In a
// classification, though, "无法判断时输出X" names a class.
void EraseAsides(Phrase& description, TaskKind kind);

// `clause` without "please", "first" and the like.
Phrase WithoutLeadIn(Phrase clause);

bool IsAscii(std::string_view text);

// In the language of the description.
const words::Implied& ImpliedLabels(const Phrase& description);

// A line, or a numbered or bulleted item within one.
struct Entry {
  Phrase text;
  bool marked = false;             // By a number or a bullet.
  bool indented = false;           // Further than its parent.
  std::optional<size_t> parent{};  // The index of the entry that this one is set under.
};

// An entry lies under the one before it that is less indented or, at the same indentation, has a
// higher kind of mark: none, then a number, then a bullet. An unmarked first line is over all.
std::vector<Entry> Outline(const Phrase& text);

}  // namespace xiyi::task
