#pragma once

#include <string_view>

#include "translation/markup/run.h"

namespace xiyi::markup {

// Makes fields of the titles, descriptions and the like of any front matter at `start`. Returns the
// offset of the first line after it, or `start`. `source` has nothing masked.
size_t ReadFrontMatter(std::string_view source, size_t start, RunBuilder& builder);

}  // namespace xiyi::markup
