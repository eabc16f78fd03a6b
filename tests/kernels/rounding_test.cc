#include "compute/kernels/rounding.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "kernels/each_isa.h"
#include "support/random.h"

namespace xiyi::kernels {
namespace {

constexpr size_t kDepth = 256;

class RoundingTest : public EachIsa {
 protected:
  // What rounding did to each weight, in levels.
  std::vector<double> ErrorsWith(std::span<const float> samples) {
    const WeightQuantizer quantizer(device_.kernels, samples, kDepth);
    std::vector<std::byte> strip(weights_.size());
    std::vector<float> scratch(quantizer.scratch_size(), NAN);
    const auto scales = quantizer.RoundStrip(weights_, strip.data(), scratch);
    std::vector<double> errors;
    for (size_t column = 0; column < kStripColumns; ++column) {
      for (size_t k = 0; k < kDepth; ++k) {
        const int level = static_cast<int>(strip[k / 4 * kStepBytes + column * 4 + k % 4]) - 128;
        // AVX2's product would saturate beyond these.
        EXPECT_LE(std::abs(level), 127);
        errors.push_back(level - double{weights_[column * kDepth + k]} / scales[column]);
      }
    }
    return errors;
  }

  static double OutputError(std::span<const double> errors, std::span<const float> rows) {
    double squares = 0;
    for (size_t row = 0; row < rows.size(); row += kDepth) {
      for (size_t column = 0; column < errors.size(); column += kDepth) {
        double sum = 0;
        for (size_t k = 0; k < kDepth; ++k) sum += errors[column + k] * rows[row + k];
        squares += sum * sum;
      }
    }
    return std::sqrt(squares);
  }

  testing::Random random_{5};
  std::vector<float> weights_ = random_.Normal(kStripColumns * kDepth);
};

TEST_P(RoundingTest, UpdatesAStripAsThePlainLoopDoes) {
  constexpr size_t kRows = 48;
  const std::vector<float> before = random_.Normal(kRows * kStripColumns);
  const std::vector<float> left = random_.Normal(kRows);
  const std::vector<float> weights = random_.Normal(kRows);
  const std::vector<float> right = random_.Normal(kStripColumns);
  std::vector<float> strip = before;
  std::vector<float> sums = right;
  device_.kernels.update_strip(strip, left.data(), weights.data(), sums.data());
  for (size_t column = 0; column < kStripColumns; ++column) {
    double sum = 0;
    for (size_t row = 0; row < kRows; ++row) {
      const size_t at = row * kStripColumns + column;
      const double value = before[at] + double{left[row]} * right[column];
      EXPECT_NEAR(strip[at], value, 1e-5);
      sum += weights[row] * value;
    }
    EXPECT_NEAR(sums[column], sum, 1e-4);
  }
}

TEST_P(RoundingTest, TakesTheNearestLevelIfSamplesSayNothing) {
  for (const size_t silent_rows : {0, 3}) {
    EXPECT_THAT(ErrorsWith(std::vector<float>(silent_rows * kDepth)),
                ::testing::Each(::testing::DoubleNear(0, 0.5001)));
  }
}

TEST_P(RoundingTest, ErrorsCancelOnTheSamplesAndHardlyGrowElsewhere) {
  const std::vector<float> samples = random_.Normal(21 * kDepth);
  const std::vector<float> unlike = random_.Normal(100 * kDepth);
  const std::vector<double> nearest = ErrorsWith({});
  const std::vector<double> cancelling = ErrorsWith(samples);
  EXPECT_LT(OutputError(cancelling, samples), OutputError(nearest, samples) / 2);
  EXPECT_LT(OutputError(cancelling, unlike), 1.25 * OutputError(nearest, unlike));
}

TEST_P(RoundingTest, WeightsAtTheLimitStayInRange) {
  for (float& weight : weights_) weight = std::clamp(weight, -0.5F, 0.5F);
  EXPECT_THAT(ErrorsWith(random_.Normal(64 * kDepth)),
              ::testing::Each(::testing::DoubleNear(0, 4)));
}

RUN_ON_EACH_ISA(RoundingTest);

}  // namespace
}  // namespace xiyi::kernels
