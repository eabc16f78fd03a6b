#include "compute/kernels/blocks.h"

#include <cmath>
#include <numeric>

#include "kernels/each_isa.h"
#include "support/random.h"

namespace xiyi::kernels {
namespace {

constexpr std::array<size_t, 4> kAllBits = {4, 5, 6, 8};

// A panel of each number of bits, and the weights that they stand for.
class BlockMatrix {
 public:
  // Every code is `fixed`, as far as it fits, or else random.
  BlockMatrix(Device& device, size_t depth, std::optional<uint8_t> fixed = {})
      : packed{WeightFormat::kBlocks, 0, depth, 0, {}, {}, {}} {
    testing::Random random(depth);
    const size_t count = CeilDiv(depth, kBlockInputs);
    for (const size_t bits : kAllBits) {
      std::vector<Block> blocks(kPanelColumns * count);
      for (Block& block : blocks) {
        // Halves from 2^-7 to 2^-5.
        for (uint16_t& unit : block.units)
          unit = static_cast<uint16_t>(0x2000 + random.Below(0x800));
        for (int8_t& scale : block.scales) scale = static_cast<int8_t>(random.Below(256));
        for (uint8_t& code : block.codes) code = fixed.value_or(random.Below(256)) % (1U << bits);
      }
      for (size_t i = 0; i < kPanelColumns * depth; ++i) {
        weights.push_back(WeightOf(blocks[i / depth * count + i % depth / kBlockInputs], bits,
                                   i % depth % kBlockInputs));
      }
      const auto read = [&](size_t column, std::span<Block> to) {
        std::copy_n(&blocks[column * count], count, to.begin());
      };
      AppendBlocks(device, kPanelColumns, bits, read, packed);
    }
    bias = random.Normal(packed.columns);
  }

  // The product is added to ones.
  std::vector<float> Times(Device& device, std::span<const float> input) const {
    const size_t rows = input.size() / packed.depth;
    const Matrix matrix = packed.View(bias.data());
    const Operand operand = AllocateOperand(device, matrix, rows);
    for (size_t row = 0; row < rows; ++row) {
      device.kernels.store(input.subspan(row * packed.depth, packed.depth), operand, row, 0);
    }
    std::vector<float> output(rows * packed.columns, 1);
    Multiply(
        device,
        {.input = &operand, .matrix = &matrix, .residual = output.data(), .output = output.data()},
        rows);
    return output;
  }

  // `tolerance` is a share of the product of the two vectors' lengths.
  void ExpectProduct(Device& device, std::span<const float> input, double tolerance) const {
    const std::vector<float> output = Times(device, input);
    for (size_t i = 0; i < output.size(); ++i) {
      const float* row = &input[i / packed.columns * packed.depth];
      const double* column = &weights[i % packed.columns * packed.depth];
      const auto dot = [&](const auto* a, const auto* b) {
        return std::inner_product(a, a + packed.depth, b, 0.0);
      };
      ASSERT_NEAR(output[i], dot(row, column) + bias[i % packed.columns] + 1,
                  1e-6 + tolerance * std::sqrt(dot(row, row) * dot(column, column)))
          << "row " << i / packed.columns << ", column " << i % packed.columns;
    }
  }

  PackedWeights packed;
  std::vector<double> weights;
  std::vector<float> bias;

 private:
  static double WeightOf(const Block& block, size_t bits, size_t i) {
    const auto unit = [&](size_t n) {
      return std::ldexp(1024 + block.units[n] % 1024, block.units[n] / 1024 - 25);
    };
    if (bits == 8) return unit(i / 32) * (block.codes[i] - 128);
    if (bits == 6) return unit(0) * block.scales[i / 16] * (block.codes[i] - 32);
    return unit(0) * block.scales[i / 32] * block.codes[i] - unit(1) * block.scales[8 + i / 32];
  }
};

using BlocksTest = EachIsa;
RUN_ON_EACH_ISA(BlocksTest);

TEST_P(BlocksTest, AColumnReadsBackAsItWasWritten) {
  const BlockMatrix matrix(device_, 576);
  std::vector<float> weights(576);
  for (size_t column = 0; column < matrix.packed.columns; ++column) {
    const Panel& panel = matrix.packed.panels[column / kPanelColumns];
    const size_t strip =
        panel.offset + column % kPanelColumns / kStripColumns * StripBytes(panel.bits, 576);
    ReadColumn(&matrix.packed.strips[strip], panel.bits, column % kStripColumns, weights);
    for (size_t i = 0; i < weights.size(); ++i) {
      ASSERT_FLOAT_EQ(weights[i], static_cast<float>(matrix.weights[column * 576 + i])) << column;
    }
  }
}

TEST_P(BlocksTest, OnlyTheActivationsAreRounded) {
  testing::Random random(1);
  for (const size_t depth : {64, 576}) {
    const BlockMatrix matrix(device_, depth);
    for (const size_t rows : {1, 2, 3, 4, 5, 6, 7, 17}) {
      matrix.ExpectProduct(device_, random.Normal(rows * depth), 0.03 / std::sqrt(depth));
      // These need no rounding, since each run's largest is 127 of its own unit.
      std::vector<float> exact(rows * depth);
      for (size_t i = 0; i < exact.size(); ++i) {
        const int level = i % kRunInputs == 9 ? -127 : static_cast<int>(random.Below(255)) - 127;
        exact[i] = std::ldexp(static_cast<float>(level), static_cast<int>(i / kRunInputs % 3));
      }
      matrix.ExpectProduct(device_, exact, 1e-6);
    }
  }
}

TEST_P(BlocksTest, NoSumOverflowsAtTheExtremes) {
  for (const uint8_t code : {0, 255}) {
    const BlockMatrix matrix(device_, 256, code);
    for (const float value : {-1.0F, 0.0F, 1.0F}) {
      for (const size_t rows : {1, 2})
        matrix.ExpectProduct(device_, std::vector(rows * 256, value), 1e-6);
    }
  }
}

TEST_P(BlocksTest, ARowIsTheSameAloneAsInABatch) {
  constexpr size_t kDepth = 320;
  constexpr size_t kRows = 200;
  const BlockMatrix matrix(device_, kDepth);
  const std::vector<float> input = testing::Random(2).Normal(kRows * kDepth);
  const std::vector<float> together = matrix.Times(device_, input);
  for (size_t row = 0; row < kRows; ++row) {
    const std::vector<float> alone =
        matrix.Times(device_, std::span(input).subspan(row * kDepth, kDepth));
    ASSERT_TRUE(std::equal(alone.begin(), alone.end(), &together[row * alone.size()])) << row;
  }
}

}  // namespace
}  // namespace xiyi::kernels
