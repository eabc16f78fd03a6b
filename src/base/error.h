#pragma once

#include <format>
#include <utility>

#include "xiyi/error.h"

namespace xiyi {

template <typename... Args>
[[noreturn]] void Fail(ErrorCode code, std::format_string<Args...> format, Args&&... args) {
  throw Error(code, std::format(format, std::forward<Args>(args)...));
}

}  // namespace xiyi
