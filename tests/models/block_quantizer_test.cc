#include "models/block_quantizer.h"

#include <gmock/gmock.h>

#include <cmath>

#include "base/arena.h"
#include "models/allocations.h"
#include "support/random.h"

namespace xiyi::testing {
namespace {

class BlockQuantizerTest : public ::testing::TestWithParam<size_t> {
 protected:
  static std::vector<float> RoundTrip(std::span<const float> weights) {
    kernels::Block used;
    used.units.fill(0x7E00);
    used.scales.fill(99);
    used.codes.fill(255);
    std::vector blocks(CeilDiv(weights.size(), kernels::kBlockInputs), used);
    const size_t allocations = Allocations();
    models::QuantizeBlocks(weights, GetParam(), blocks);
    EXPECT_EQ(Allocations(), allocations);

    // Through a strip, where a code of too many bits would not survive.
    std::vector<std::byte> strip(kernels::StripBytes(GetParam(), weights.size()));
    kernels::WriteColumn(blocks, GetParam(), weights.size(), 3, strip.data());
    std::vector<float> rounded(weights.size());
    kernels::ReadColumn(strip.data(), GetParam(), 3, rounded);
    return rounded;
  }

  static double RelativeError(std::span<const float> weights) {
    const std::vector<float> rounded = RoundTrip(weights);
    double error = 0;
    double length = 0;
    for (size_t i = 0; i < weights.size(); ++i) {
      error += std::pow(double{rounded[i]} - weights[i], 2);
      length += std::pow(double{weights[i]}, 2);
    }
    return std::sqrt(error / length);
  }

  // The relative error of llama.cpp's Q4_K, Q6_K or Q8_0 on normally distributed weights.
  static double PeersError() {
    return GetParam() == 4 ? 0.0714 : GetParam() == 6 ? 0.0177 : 0.0053;
  }

  Random random_{7};
};

TEST_P(BlockQuantizerTest, IsMoreExactThanLlamaCpp) {
  for (const float deviation : {0.005F, 0.02F, 1.0F, 1e5F}) {
    EXPECT_LT(RelativeError(random_.Normal(1 << 16, deviation)), PeersError()) << deviation;
  }
}

TEST_P(BlockQuantizerTest, TakesAPartialLastBlock) {
  for (size_t size = 32; size <= 576; size += 32) {
    EXPECT_LT(RelativeError(random_.Normal(size)), 2 * PeersError()) << size;
  }
}

TEST_P(BlockQuantizerTest, TakesWeightsOfOneSignOrOneValue) {
  for (const float mean : {-5.0F, 5.0F}) {
    EXPECT_LT(RelativeError(random_.Normal(512, 1, mean)), PeersError());
    EXPECT_LT(RelativeError(std::vector(256, mean)), 0.002);
  }
}

TEST_P(BlockQuantizerTest, AnOutlierSparesTheOtherRuns) {
  for (const float outlier : {-40.0F, 40.0F}) {
    std::vector<float> weights = random_.Normal(256);
    weights[5] = outlier;
    const std::vector<float> rounded = RoundTrip(weights);
    EXPECT_NEAR(rounded[5], outlier, 0.4);
    for (size_t i = 32; i < weights.size(); ++i) {
      EXPECT_NEAR(rounded[i], weights[i], 6 * PeersError());
    }
  }
}

TEST_P(BlockQuantizerTest, KeepsZeros) {
  std::vector<float> weights(512);
  std::ranges::copy(random_.Normal(32), weights.begin());
  const std::vector<float> rounded = RoundTrip(weights);
  EXPECT_THAT(std::span(rounded).subspan(32), ::testing::Each(0));
}

TEST_P(BlockQuantizerTest, TinyWeightsStayNear) {
  for (const float deviation : {1e-42F, 1e-30F, 1e-10F, 1e-8F, 1e-7F, 1e-6F}) {
    const std::vector<float> weights = random_.Normal(256, deviation);
    EXPECT_THAT(RoundTrip(weights), ::testing::Pointwise(::testing::FloatNear(4e-7F), weights));
  }
}

TEST_P(BlockQuantizerTest, ClampsHugeWeightsAndDropsThoseThatAreNoNumbers) {
  std::vector<float> weights = random_.Normal(512);
  weights[0] = 3e38F;
  weights[1] = -INFINITY;
  weights[300] = NAN;
  const std::vector<float> rounded = RoundTrip(weights);
  EXPECT_NEAR(rounded[0], 8e6, 8e5);
  EXPECT_NEAR(rounded[1], -8e6, 8e5);
  EXPECT_NEAR(rounded[300], 0, 0.2);
  EXPECT_NEAR(rounded[301], weights[301], 0.3);
  EXPECT_TRUE(std::ranges::all_of(rounded, [](float weight) { return std::isfinite(weight); }));
}

INSTANTIATE_TEST_SUITE_P(Bits, BlockQuantizerTest, ::testing::Values(4, 6, 8));

}  // namespace
}  // namespace xiyi::testing
