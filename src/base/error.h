#pragma once

#include <string_view>
#include <utility>

#include "base/format.h"
#include "xiyi/error.h"

namespace xiyi {

template <typename... Args>
[[noreturn]] void Fail(ErrorCode code, std::format_string<Args...> format, Args&&... args) {
  throw Error(code, Formatted(format, std::forward<Args>(args)...));
}

// Throws Error(kInvalidArgument), naming `setting`.
void CheckRange(std::string_view setting, size_t value, size_t least, size_t most);

// What was caught, as an Error. Call it in a catch block.
Error CurrentError();

}  // namespace xiyi
