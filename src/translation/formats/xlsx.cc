#include "translation/formats/readers.h"

#include "base/error.h"

namespace xiyi::formats {
std::string TranslateXlsx(std::string_view /*source*/, Segments& /*segments*/) {
  Invalid("this format has no reader");
}
}  // namespace xiyi::formats
