#pragma once

#include <string>
#include <vector>

#include "xiyi/error.h"
#include "xiyi/export.h"

namespace xiyi {

struct Turn {
  std::string speaker;
  std::string text;
  std::string time{};  // In any spelling. Results repeat it.
};

// A text to analyse, from which results' offsets then select. It is read as these very turns, with
// or without Options::conversation, whatever their words hold. Throws Error for a speaker or a time
// with a line break, or with the marks that would end it.
XIYI_API std::string Transcript(const std::vector<Turn>& turns);

}  // namespace xiyi
