#pragma once

#include <string_view>

#include "markup/run.h"

// Each reads `source` from the offset `start`, which is past any byte-order mark.
namespace xiyi::markup {

void ReadHtml(std::string_view source, size_t start, RunBuilder& builder);
void ReadXml(std::string_view source, size_t start, RunBuilder& builder);
void ReadMarkdown(std::string_view source, size_t start, RunBuilder& builder);

}  // namespace xiyi::markup
