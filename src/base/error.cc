#include "base/error.h"

#include "base/format.h"

namespace xiyi {

std::string FormatArguments(std::string_view format, std::format_args arguments) {
  return std::vformat(format, arguments);
}

void CheckRange(std::string_view setting, size_t value, size_t least, size_t most) {
  if (value >= least && value <= most) return;
  Invalid("{} must be from {} to {}, not {}", setting, least, most, value);
}

Error CurrentError() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorCode::kLimitExceeded, "out of memory"};
  } catch (const std::exception& error) {
    return {ErrorCode::kInternal, error.what()};
  } catch (...) {
    return {ErrorCode::kInternal, "an unknown exception"};
  }
}

}  // namespace xiyi
