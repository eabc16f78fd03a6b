#include "compute/kernels/matmul.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numbers>
#include <numeric>

#include "kernels/each_isa.h"
#include "support/errors.h"
#include "support/random.h"

namespace xiyi::kernels {
namespace {

using testing::Random;

std::vector<float> Reference(const std::vector<float>& input, const std::vector<float>& weights,
                             const std::vector<float>& bias) {
  const size_t depth = weights.size() / bias.size();
  std::vector<float> output;
  for (size_t row = 0; row < input.size() / depth; ++row) {
    for (size_t column = 0; column < bias.size(); ++column) {
      double sum = bias[column];
      for (size_t k = 0; k < depth; ++k) {
        sum += static_cast<double>(input[row * depth + k]) * weights[column * depth + k];
      }
      output.push_back(static_cast<float>(sum));
    }
  }
  return output;
}

double RelativeError(const std::vector<float>& actual, const std::vector<float>& expected) {
  double error = 0;
  double length = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    error += std::pow(actual[i] - expected[i], 2);
    length += std::pow(expected[i], 2);
  }
  return std::sqrt(error / length);
}

Operand Prepare(Device& device, const Matrix& matrix, std::span<const float> input) {
  const size_t rows = input.size() / matrix.depth;
  const Operand operand = AllocateOperand(device, matrix, rows);
  for (size_t row = 0; row < rows; ++row) {
    device.kernels.store(input.subspan(row * matrix.depth, matrix.depth), operand, row, 0);
  }
  return operand;
}

std::vector<float> Apply(Device& device, const Matrix& matrix, std::span<const float> input,
                         Activation activation = Activation::kNone) {
  const size_t rows = input.size() / matrix.depth;
  const Operand operand = Prepare(device, matrix, input);
  std::vector<float> output(rows * matrix.columns);
  Multiply(
      device,
      {.input = &operand, .matrix = &matrix, .activation = activation, .output = output.data()},
      rows);
  return output;
}

using MatmulTest = EachIsa;
RUN_ON_EACH_ISA(MatmulTest);

TEST_P(MatmulTest, MatchesTheReferenceAtEveryHeight) {
  Random random(1);
  constexpr size_t kDepth = 768;
  const std::vector<float> weights = random.Normal(128 * kDepth);
  const std::vector<float> bias = random.Normal(128);
  const double tolerance = GetParam() == Isa::kAvx2 ? 0.015 : 0.013;
  for (const size_t rows : {1, 2, 3, 4, 5, 6, 7, 13, 48, 49, 131}) {
    const std::vector<float> input = random.Normal(rows * kDepth);
    const std::vector<float> expected = Reference(input, weights, bias);
    EXPECT_LT(RelativeError(MultiplyOnce(device_, input, weights, kDepth, bias), expected), 1e-6);
    for (const size_t block : {64, 128, 256}) {
      const PackedWeights packed =
          PackWeights(device_, weights, kDepth, WeightFormat::kRotatedBytes, block);
      EXPECT_LT(RelativeError(Apply(device_, packed.View(bias.data()), input), expected), tolerance)
          << rows << " rows, block " << block;
      const PackedWeights runs =
          PackWeights(device_, weights, kDepth, WeightFormat::kRotatedBytes, block, {}, true);
      EXPECT_LT(RelativeError(Apply(device_, runs.View(bias.data()), input), expected),
                1.2 * tolerance)
          << rows << " rows, block " << block << ", short runs";
    }
  }
}

// An adapter's rank is such a depth.
TEST_P(MatmulTest, MultipliesOnceAtAnyDepth) {
  Random random(8);
  const std::vector<float> bias = random.Normal(64);
  for (const size_t depth : {1, 2, 3, 5, 6, 67, 259}) {
    const std::vector<float> weights = random.Normal(64 * depth);
    const std::vector<float> input = random.Normal(9 * depth);
    EXPECT_LT(RelativeError(MultiplyOnce(device_, input, weights, depth, bias),
                            Reference(input, weights, bias)),
              1e-6)
        << depth;
  }
}

// Rows whose rotation is ±1 everywhere become ±127, where a byte product would saturate.
TEST_P(MatmulTest, IsExactAtTheExtremes) {
  constexpr size_t kDepth = 256;
  std::vector<float> weights(64 * kDepth);
  std::vector<float> input(7 * kDepth);
  for (size_t column = 0; column < 64; ++column) weights[column * kDepth] = column % 2 ? 1 : -1;
  for (size_t row = 0; row < 7; ++row) input[row * kDepth] = row % 2 ? 1 : -1;
  const std::vector<float> bias(64);
  const PackedWeights packed =
      PackWeights(device_, weights, kDepth, WeightFormat::kRotatedBytes, kDepth);
  for (const std::byte weight : packed.strips) {
    ASSERT_TRUE(weight == std::byte{1} || weight == std::byte{255});
  }
  // AVX2 takes the activations to ±63.5, and rounds that.
  const float tolerance = GetParam() == Isa::kAvx2 ? 0.008 : 1e-6;
  EXPECT_THAT(
      Apply(device_, packed.View(bias.data()), input),
      ::testing::Pointwise(::testing::FloatNear(tolerance), Reference(input, weights, bias)));
}

// AVX2 adds two neighbouring products in 16 bits. These weights are all 255 as it reads them.
TEST_P(MatmulTest, NoPairOfActivationsSaturates) {
  Random random(7);
  constexpr size_t kDepth = 64;
  constexpr size_t kRows = 5000;
  const std::vector<float> ones(64, 1);
  const std::vector<float> zeros(64);
  const std::vector strips(64 * kDepth, std::byte{255});
  const Matrix matrix{
      WeightFormat::kRotatedBytes, 64, kDepth, kDepth, strips.data(), ones.data(), zeros.data(),
      {zeros.data(), ones.data()}};
  const std::vector<float> input = random.Normal(kRows * kDepth);
  const Operand operand = Prepare(device_, matrix, input);
  const std::vector<float> output = Apply(device_, matrix, input);
  for (size_t row = 0; row < kRows; ++row) {
    const auto* levels = reinterpret_cast<const int8_t*>(operand.values + row * operand.stride);
    const int sum = std::accumulate(levels, levels + kDepth, 0);
    ASSERT_EQ(output[row * 64], static_cast<float>(127 * sum) * operand.scales[row].scale) << row;
  }
}

// Every column and depth has a weight of its own, so this also checks which lanes meet.
TEST_P(MatmulTest, SumsIntegersExactly) {
  Random random(9);
  constexpr size_t kDepth = 256;
  const std::vector<float> ones(kDepth, 1);
  const std::vector<float> zeros(kDepth);
  std::vector<std::byte> strips(64 * kDepth);
  for (std::byte& weight : strips) weight = static_cast<std::byte>(1 + random.Below(255));
  const Matrix matrix{
      WeightFormat::kRotatedBytes, 64, kDepth, kDepth, strips.data(), ones.data(), zeros.data(),
      {zeros.data(), ones.data()}};
  for (size_t rows = 1; rows <= kTileRows; ++rows) {
    const std::vector<float> input = random.Normal(rows * kDepth);
    const Operand operand = Prepare(device_, matrix, input);
    const std::vector<float> output = Apply(device_, matrix, input);
    for (size_t i = 0; i < output.size(); ++i) {
      const size_t row = i / 64;
      const size_t column = i % 64;
      const auto* levels = reinterpret_cast<const int8_t*>(operand.values + row * operand.stride);
      const std::byte* weights =
          &strips[column / kStripColumns * matrix.strip_bytes() + column % kStripColumns * 4];
      int sum = 0;
      for (size_t k = 0; k < kDepth; ++k) {
        sum += levels[k] * (std::to_integer<int>(weights[k / 4 * kStepBytes + k % 4]) - 128);
      }
      ASSERT_EQ(output[i], static_cast<float>(sum) * operand.scales[row].scale) << rows << " " << i;
    }
  }
}

// The sums are largest where a row is a column's weights, as each is here.
TEST_P(MatmulTest, ShortRunsNeverOverflow) {
  Random random(10);
  constexpr size_t kColumns = 64;
  for (const size_t depth : {64, 128, 256}) {
    std::vector<float> weights = random.Normal(kColumns * depth);
    // A few large weights make all levels large, after the rotation.
    for (size_t column = 0; column < kColumns; ++column)
      weights[column * depth] *= static_cast<float>(column * column);
    const Balance calibrated = {{}, {}, random.Normal(40 * depth)};
    PackedWeights packed =
        PackWeights(device_, weights, depth, WeightFormat::kRotatedBytes, depth, calibrated, true);
    std::ranges::fill(packed.scales, 1.0F);
    const std::vector<float> zeros(kColumns);
    const Matrix matrix = packed.View(zeros.data());
    const Operand operand = Prepare(device_, matrix, weights);
    const std::vector<float> output = Apply(device_, matrix, weights);
    for (size_t i = 0; i < output.size(); ++i) {
      const size_t row = i / kColumns;
      const size_t column = i % kColumns;
      const auto* levels = reinterpret_cast<const int8_t*>(operand.values + row * operand.stride);
      const std::byte* strip =
          &packed
               .strips[column / kStripColumns * matrix.strip_bytes() + column % kStripColumns * 4];
      int sum = 0;
      std::vector<int> squares(2 * depth / kRunInputs);
      for (size_t k = 0; k < depth; ++k) {
        const int weight = std::to_integer<int>(strip[k / 4 * kStepBytes + k % 4]) - 128;
        sum += levels[k] * weight;
        squares[k / kRunInputs * 2 + k % 4 / 2] += weight * weight;
      }
      ASSERT_LE(std::ranges::max(squares), kLongestWeights * kLongestWeights);
      ASSERT_EQ(output[i], static_cast<float>(sum) * operand.scales[row].scale)
          << depth << " " << i;
    }
  }
}

TEST_P(MatmulTest, AgreesWithThePortablePathToRounding) {
  Random random(2);
  Device portable(Isa::kPortable, 1);
  const std::vector<float> weights = random.Normal(64 * 512);
  const std::vector<float> bias = random.Normal(64);
  const std::vector<float> input = random.Normal(11 * 512);
  const PackedWeights packed = PackWeights(device_, weights, 512, WeightFormat::kRotatedBytes, 128);
  EXPECT_EQ(packed.strips,
            PackWeights(portable, weights, 512, WeightFormat::kRotatedBytes, 128).strips);
  const Matrix matrix = packed.View(bias.data());
  // AVX2 chooses its activations' scales otherwise, so both multiply the ones that it made.
  const Operand operand = Prepare(device_, matrix, input);
  std::vector<float> expected(11 * 64);
  Multiply(portable, {.input = &operand, .matrix = &matrix, .output = expected.data()}, 11);
  EXPECT_LT(RelativeError(Apply(device_, matrix, input), expected), 2e-7);
}

TEST_P(MatmulTest, AnOutlierDoesNotDrownItsBlock) {
  Random random(3);
  std::vector<float> weights = random.Normal(64 * 128);
  std::vector<float> input = random.Normal(128);
  input[5] = 100;
  const std::vector<float> bias(64);
  const PackedWeights packed = PackWeights(device_, weights, 128, WeightFormat::kRotatedBytes, 128);
  // Plain rounding, with a step of 100 / 127, errs by 2.5%.
  EXPECT_LT(RelativeError(Apply(device_, packed.View(bias.data()), input),
                          Reference(input, weights, bias)),
            0.012);
}

TEST_P(MatmulTest, ARowOfZerosGivesTheBias) {
  Random random(4);
  const std::vector<float> bias = random.Normal(64);
  const PackedWeights packed =
      PackWeights(device_, random.Normal(4096), 64, WeightFormat::kRotatedBytes, 64);
  EXPECT_EQ(Apply(device_, packed.View(bias.data()), std::vector<float>(64)), bias);
}

TEST_P(MatmulTest, ActivationsMatchTheStandardLibrary) {
  std::vector<float> inputs(4096);
  for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = static_cast<float>(i) / 128 - 16;
  const PackedWeights zero =
      PackWeights(device_, std::vector<float>(4096 * 16), 16, WeightFormat::kFloats, 0);
  const std::vector<float> row(16);
  const std::vector<float> gelu = Apply(device_, zero.View(inputs.data()), row, Activation::kGelu);
  const std::vector<float> tanh = Apply(device_, zero.View(inputs.data()), row, Activation::kTanh);
  const std::vector<float> relu = Apply(device_, zero.View(inputs.data()), row, Activation::kRelu);
  for (size_t i = 0; i < inputs.size(); ++i) {
    EXPECT_EQ(relu[i], std::max(inputs[i], 0.0F));
    const double x = inputs[i];
    EXPECT_NEAR(gelu[i], x * std::erfc(-x / std::numbers::sqrt2) / 2, 5e-7) << x;
    EXPECT_NEAR(tanh[i], std::tanh(x), 3e-7) << x;
  }
}

TEST_P(MatmulTest, FusedEpiloguesEqualSeparateSteps) {
  Random random(5);
  for (const WeightFormat format : {WeightFormat::kRotatedBytes, WeightFormat::kFloats}) {
    constexpr size_t kRows = 53;
    const std::vector<float> bias = random.Normal(256);
    const PackedWeights up = PackWeights(device_, random.Normal(256 * 64), 64, format, 64);
    const PackedWeights down = PackWeights(device_, random.Normal(64 * 256), 256, format, 128);
    const Matrix first = up.View(bias.data());
    const Matrix second = down.View(bias.data());
    const std::vector<float> input = random.Normal(kRows * 64);

    std::vector<float> expected =
        Apply(device_, second, Apply(device_, first, input, Activation::kGelu));
    for (size_t i = 0; i < expected.size(); ++i) expected[i] += input[i];

    const Operand operand = Prepare(device_, first, input);
    const Operand inner = AllocateOperand(device_, second, kRows);
    std::vector<float> fused = input;
    Multiply(device_,
             {.input = &operand, .matrix = &first, .activation = Activation::kGelu, .next = &inner},
             kRows);
    Multiply(device_,
             {.input = &inner, .matrix = &second, .residual = fused.data(), .output = fused.data()},
             kRows);
    EXPECT_EQ(fused, expected);
  }
}

TEST_P(MatmulTest, LayerNormMatchesTheReference) {
  Random random(6);
  const std::vector<float> row = random.Normal(768, 2, 50);
  const std::vector<float> gain = random.Normal(768);
  const std::vector<float> bias = random.Normal(768);
  double mean = 0;
  double variance = 0;
  for (const float value : row) mean += value / 768.0;
  for (const float value : row) variance += std::pow(value - mean, 2) / 768;
  std::vector<float> plain(768);
  std::vector<float> affine(768);
  device_.kernels.layer_norm(row, {.epsilon = 0.1F}, plain.data());
  device_.kernels.layer_norm(row, {gain.data(), bias.data(), 0.1F}, affine.data());
  for (size_t i = 0; i < row.size(); ++i) {
    const double expected = (row[i] - mean) / std::sqrt(variance + 0.1);
    EXPECT_NEAR(plain[i], expected, 2e-5);
    EXPECT_NEAR(affine[i], expected * gain[i] + bias[i], 5e-5);
  }
}

TEST_P(MatmulTest, WidensEveryFiniteHalf) {
  std::vector<uint16_t> halves(0x7C00);
  for (size_t i = 0; i < halves.size(); ++i) halves[i] = i | (i % 2 == 0 ? 0 : 0x8000);
  std::vector<float> floats(halves.size());
  device_.kernels.widen_halves(halves, floats.data());
  for (int i = 0; i < 0x7C00; ++i) {
    const int exponent = i >> 10;
    const double size =
        exponent == 0 ? std::ldexp(i, -24) : std::ldexp(1024 + (i & 1023), exponent - 25);
    ASSERT_EQ(floats[i], i % 2 == 0 ? size : -size);
  }
}

TEST(IsaTest, ChoosesTheFastestUnlessTold) {
  const char* forced = std::getenv("XIYI_ISA");
  const bool told = forced != nullptr && *forced != '\0';
  EXPECT_EQ(IsaName(ChooseIsa()), told ? forced : IsaName(std::ranges::max(SupportedIsas())));
}

TEST(IsaTest, RefusesAnUnknownName) {
  EXPECT_EQ(ChooseIsa("portable"), Isa::kPortable);
  EXPECT_THAT([] { ChooseIsa("mmx"); },
              testing::FailsWith(ErrorCode::kInvalidArgument, "it has: portable"));
}

}  // namespace
}  // namespace xiyi::kernels
