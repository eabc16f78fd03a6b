#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace xiyi::testing {

// Conformance and evaluation data, kept in `shared/` beside the checkout.
std::filesystem::path SharedPath(std::string_view relative);

std::vector<OrderedJson> ReadJsonLines(const std::filesystem::path& path);

}  // namespace xiyi::testing

#define SKIP_WITHOUT_SHARED(relative)                                  \
  if (!std::filesystem::exists(::xiyi::testing::SharedPath(relative))) \
  GTEST_SKIP() << "needs ../shared/" << (relative)
