#pragma once

#include <gmock/gmock.h>

#include <string>

#include "xiyi/error.h"

namespace xiyi::testing {

// Matches a callable that throws an Error with this code, whose message names `cause`.
inline auto FailsWith(ErrorCode code, const std::string& cause) {
  using ::testing::Property;
  return ::testing::Throws<Error>(::testing::AllOf(
      Property(&Error::code, code), Property(&Error::what, ::testing::HasSubstr(cause))));
}

}  // namespace xiyi::testing
