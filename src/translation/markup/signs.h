#pragma once

#include <string_view>
#include <vector>

#include "translation/markup/writer.h"

namespace xiyi::markup {

// For each sign of an answer that stands as one of the source's did, the source's spelling of it:
// bare, or escaped. Such a sign means what it meant there, to any extension of Markdown. The other
// cells get nothing.
std::vector<std::string_view> SourceSpellings(const Cells& cells, const Frame& frame,
                                              const Surroundings& surroundings);

}  // namespace xiyi::markup
