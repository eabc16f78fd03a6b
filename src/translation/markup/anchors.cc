#include "translation/markup/anchors.h"

namespace xiyi::markup {

void KeepAnchors(std::string_view /*source*/, Markup /*markup*/, const Headings& /*headings*/,
                 const Site* /*site*/, RunBuilder& /*builder*/) {}

}  // namespace xiyi::markup
