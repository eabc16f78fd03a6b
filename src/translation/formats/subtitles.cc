#include "translation/formats/readers.h"

#include "base/error.h"

namespace xiyi::formats {
std::string TranslateSrt(std::string_view /*source*/, Segments& /*segments*/) {
  Invalid("this format has no reader");
}
std::string TranslateVtt(std::string_view /*source*/, Segments& /*segments*/) {
  Invalid("this format has no reader");
}
std::string TranslateAss(std::string_view /*source*/, Segments& /*segments*/) {
  Invalid("this format has no reader");
}
}  // namespace xiyi::formats
