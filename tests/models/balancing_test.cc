#include "models/balancing.h"

#include <gmock/gmock.h>

#include <cmath>

#include "kernels/each_isa.h"
#include "support/random.h"

namespace xiyi::testing {
namespace {

using ::testing::IsEmpty;

constexpr size_t kDepth = 256;
constexpr size_t kColumns = 64;

class BalancingTest : public kernels::EachIsa {
 protected:
  // As after a LayerNorm: one input is far from zero, and one is loud but lightly weighted.
  std::vector<float> UnevenRows(size_t rows) {
    std::vector<float> inputs = random_.Normal(rows * kDepth);
    for (size_t at = 0; at < inputs.size(); at += kDepth) {
      inputs[at + 3] += 60;
      inputs[at + 9] *= 60;
    }
    return inputs;
  }

  models::DenseMatrix UnevenMatrix() {
    models::DenseMatrix matrix{random_.Normal(kColumns * kDepth), random_.Normal(kColumns)};
    for (size_t at = 9; at < matrix.weights.size(); at += kDepth) matrix.weights[at] /= 60;
    return matrix;
  }

  // The root mean square of int8's error.
  double ErrorOf(models::DenseMatrix matrix, const kernels::Balance& balance,
                 std::span<const float> inputs) {
    const std::vector<float> exact =
        MultiplyOnce(device_, inputs, matrix.weights, kDepth, matrix.bias);
    for (size_t i = 0; i < matrix.weights.size() && !balance.centres.empty(); ++i) {
      matrix.bias[i / kDepth] += matrix.weights[i] * balance.centres[i % kDepth];
    }
    const kernels::PackedWeights packed = PackWeights(
        device_, matrix.weights, kDepth, kernels::WeightFormat::kRotatedBytes, 128, balance);
    const kernels::Matrix view = packed.View(matrix.bias.data());
    const size_t rows = inputs.size() / kDepth;
    const kernels::Operand operand = AllocateOperand(device_, view, rows);
    for (size_t at = 0; at < inputs.size(); at += 128) {
      device_.kernels.store(inputs.subspan(at, 128), operand, at / kDepth, at % kDepth);
    }
    std::vector<float> output(exact.size());
    Multiply(device_, {.input = &operand, .matrix = &view, .output = output.data()}, rows);
    double squares = 0;
    for (size_t i = 0; i < exact.size(); ++i) squares += std::pow(output[i] - exact[i], 2);
    return std::sqrt(squares / static_cast<double>(exact.size()));
  }

  Random random_{11};
};

TEST_P(BalancingTest, CutsTheErrorOnFreshInputs) {
  const models::DenseMatrix matrix = UnevenMatrix();
  const kernels::Balance balance = BalanceFor(matrix, UnevenRows(100));
  const std::vector<float> fresh = UnevenRows(50);
  EXPECT_LT(ErrorOf(matrix, balance, fresh), ErrorOf(matrix, {}, fresh) / 3);
}

TEST_P(BalancingTest, SamplesCutTheErrorOnFreshInputsOfTheirKind) {
  const models::DenseMatrix matrix{random_.Normal(kColumns * kDepth), random_.Normal(kColumns)};
  constexpr size_t kDirections = 16;
  const std::vector<float> directions = random_.Normal(kDepth * kDirections);
  const auto related_rows = [&](size_t rows) {
    return MultiplyOnce(device_, random_.Normal(rows * kDirections), directions, kDirections);
  };
  kernels::Balance balance = BalanceFor(matrix, related_rows(50));
  const std::vector<float> fresh = related_rows(50);
  const double with_samples = ErrorOf(matrix, balance, fresh);
  balance.samples.clear();
  // The activations' own rounding remains, and is about half of the squared error.
  EXPECT_LT(with_samples, 0.9 * ErrorOf(matrix, balance, fresh));
}

TEST_P(BalancingTest, InputsThatWereSilentMayBeLoudLater) {
  const models::DenseMatrix matrix{random_.Normal(kColumns * kDepth), random_.Normal(kColumns)};
  std::vector<float> seen = random_.Normal(100 * kDepth);
  for (size_t i = 0; i < seen.size(); i += 8) seen[i] = 0;
  const std::vector<float> fresh = random_.Normal(50 * kDepth);
  EXPECT_LT(ErrorOf(matrix, BalanceFor(matrix, seen), fresh), 1.1 * ErrorOf(matrix, {}, fresh));
}

TEST_P(BalancingTest, InputsThatSayNothingChangeNothing) {
  const models::DenseMatrix matrix = UnevenMatrix();
  for (const float value : {0.0F, INFINITY, NAN}) {
    const kernels::Balance balance = BalanceFor(matrix, std::vector(3 * kDepth, value));
    EXPECT_THAT(balance.centres, IsEmpty());
    EXPECT_THAT(balance.gains, IsEmpty());
  }
}

RUN_ON_EACH_ISA(BalancingTest);

}  // namespace
}  // namespace xiyi::testing
