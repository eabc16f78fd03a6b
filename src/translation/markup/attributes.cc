#include "translation/markup/attributes.h"

namespace xiyi::markup {

void ReadAttributes(std::string_view /*bytes*/, text::Span /*tag*/, bool /*translating*/,
                    RunBuilder& /*builder*/) {}

void ReadAttributeValue(std::string_view /*bytes*/, text::Span /*value*/, RunBuilder& /*builder*/) {
}

}  // namespace xiyi::markup
