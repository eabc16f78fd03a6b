#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "xiyi/error.h"

namespace xiyi::fuzz {

// Each target defines this. It may throw Error, and nothing else.
void Try(std::string_view bytes);

inline void Require(bool holds) {
  if (!holds) std::abort();
}

}  // namespace xiyi::fuzz

// NOLINTNEXTLINE(misc-definitions-in-headers): a program has one target.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    xiyi::fuzz::Try({reinterpret_cast<const char*>(data), size});
  } catch (const xiyi::Error& error) {
    xiyi::fuzz::Require(error.code() != xiyi::ErrorCode::kInternal);
  }
  return 0;
}
