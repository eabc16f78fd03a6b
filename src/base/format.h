#pragma once

#include <format>
#include <string>
#include <string_view>

namespace xiyi {

std::string FormatArguments(std::string_view format, std::format_args arguments);

// std::format, compiled once: each file that calls it directly takes seconds longer to build.
template <typename... Args>
std::string Formatted(std::format_string<Args...> format, Args&&... args) {
  return FormatArguments(format.get(), std::make_format_args(args...));
}

}  // namespace xiyi
