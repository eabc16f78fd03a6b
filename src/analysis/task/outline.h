#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "analysis/task/phrase.h"

namespace xiyi::task {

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
