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

template <typename... Args>
[[noreturn]] void Invalid(std::format_string<Args...> format, Args&&... args) {
  Fail<Args...>(ErrorCode::kInvalidArgument, format, std::forward<Args>(args)...);
}

// Calls `work`, and puts "PREFIX: " before the message of any Error that it throws.
template <typename Work>
auto WithPrefix(std::string_view prefix, const Work& work) try {
  return work();
} catch (const Error& error) {
  Fail(error.code(), "{}: {}", prefix, error.what());
}

// Throws Error(kInvalidArgument), naming `setting`.
void CheckRange(std::string_view setting, size_t value, size_t least, size_t most);

// What was caught, as an Error. Call it in a catch block.
Error CurrentError();

}  // namespace xiyi
