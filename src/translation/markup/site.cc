#include "translation/markup/site.h"

namespace xiyi::markup {

void Site::Add(std::string_view /*path*/, std::string_view /*bytes*/) {}

}  // namespace xiyi::markup
