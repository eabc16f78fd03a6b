#pragma once

#include <string>
#include <string_view>

#include "xiyi/markup.h"

namespace xiyi::markup {

// A copy of HTML or Markdown, of the same length, in which kMaskedAtom or kMaskedBlock stands for
// each byte of what another program reads first: templates, maths and directives. A parser would
// find tags, emphasis or the end of a link in those. Line ends are kept.
std::string MaskForeignSyntax(std::string_view source, Markup markup);

}  // namespace xiyi::markup
