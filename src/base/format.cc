#include "base/format.h"

namespace xiyi {

std::string FormatArguments(std::string_view format, std::format_args arguments) {
  return std::vformat(format, arguments);
}

}  // namespace xiyi
