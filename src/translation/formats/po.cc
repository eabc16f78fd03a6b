#include "translation/formats/readers.h"

#include "base/error.h"

namespace xiyi::formats {
std::string TranslatePo(std::string_view /*source*/, Segments& /*segments*/) {
  Invalid("this format has no reader");
}
std::string CharsetOfPo(std::string_view /*bytes*/) { return {}; }
}  // namespace xiyi::formats
