#pragma once

#include <gtest/gtest.h>

#include <string>

#include "compute/kernels/matmul.h"

namespace xiyi::kernels {

class EachIsa : public ::testing::TestWithParam<Isa> {
 protected:
  Device device_{GetParam(), 2};
};

}  // namespace xiyi::kernels

#define RUN_ON_EACH_ISA(suite)                                                             \
  INSTANTIATE_TEST_SUITE_P(, suite, ::testing::ValuesIn(::xiyi::kernels::SupportedIsas()), \
                           [](const auto& isa) { return std::string(IsaName(isa.param)); })
