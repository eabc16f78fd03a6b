#pragma once

#include <string>
#include <string_view>

#include "xiyi/markup.h"

namespace xiyi::markup {

// What a real parser makes of a document, with none of xiyi's own reading.
struct Parsed {
  // Elements, attributes, comments and code. Blocks are in order, and the inline siblings between
  // them sorted, since a translation may reorder those.
  std::string structure;
  std::string text;  // Outside code.
};

// Markdown is judged by the HTML that it gives.
Parsed Judge(std::string_view document, Markup markup);

}  // namespace xiyi::markup
