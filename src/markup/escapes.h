#pragma once

#include <string_view>
#include <vector>

#include "markup/frame.h"
#include "markup/markdown_cells.h"
#include "markup/writer.h"

// Escapes for the programs that read HTML or Markdown besides its parser: template engines, maths
// renderers and extensions.
namespace xiyi::markup {

// For each of an answer's cells, the bytes to write for it, or nothing if the parser's own rules
// decide. What the source escaped stays escaped, and the model's words open no template or formula.
std::vector<std::string_view> ForeignEscapes(const Cells& cells, const Frame& frame,
                                             const Surroundings& surroundings);

}  // namespace xiyi::markup
