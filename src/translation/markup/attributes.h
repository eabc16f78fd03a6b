#pragma once

#include <string_view>

#include "translation/markup/run.h"

// Makes fields of the attributes of HTML that hold words. `bytes` is the builder's source with its
// templates masked.
namespace xiyi::markup {

// Those of a start tag. `translating` holds around its element.
void ReadAttributes(std::string_view bytes, text::Span tag, bool translating, RunBuilder& builder);

// One value, with its quotes if it has any. It may hold character references and templates.
void ReadAttributeValue(std::string_view bytes, text::Span value, RunBuilder& builder);

}  // namespace xiyi::markup
