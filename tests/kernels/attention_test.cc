#include "compute/kernels/attention.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/each_isa.h"
#include "support/random.h"

namespace xiyi::kernels {
namespace {

struct Case {
  size_t width;
  int32_t reach;  // 0 for plain attention.
  std::vector<int32_t> positions{};
  std::vector<Segment> segments{};
  std::vector<uint32_t> queries{};
  std::vector<float> qkv{};
  std::vector<float> key_table{};  // A row for each column of DistanceTables.
  std::vector<float> query_table{};
};

// Segments that restart at random positions, and see random ranges and themselves.
Case RandomCase(testing::Random& random, size_t width, int32_t reach, uint32_t length) {
  Case made{width, reach};
  for (uint32_t begin = 0; begin < length;) {
    const auto end = std::min<uint32_t>(length, begin + 1 + random.Below(length / 2 + 1));
    const auto point = [&](uint32_t from, uint32_t to) {
      return static_cast<uint32_t>(from + random.Below(to - from + 1));
    };
    const uint32_t before = point(0, begin);
    const uint32_t after = point(end, length);
    made.segments.push_back(
        {{begin, end},
         {{{point(0, before), before}, {begin, end}, {after, point(after, length)}}}});
    for (auto position = static_cast<int32_t>(random.Below(length)); begin < end; ++begin) {
      made.positions.push_back(position++);
      if (random.Below(4) != 0) made.queries.push_back(begin);
    }
  }
  made.qkv = random.Normal(length * 3 * width);
  made.key_table = random.Normal(2 * reach * width);
  made.query_table = random.Normal(2 * reach * width);
  return made;
}

std::vector<double> Reference(const Case& c, uint32_t i) {
  const auto dot = [&](const float* a, const float* b) {
    return std::inner_product(a, a + c.width, b, 0.0);
  };
  const auto row = [&](const std::vector<float>& table, int32_t column) {
    return &table[std::clamp(column, 0, 2 * c.reach - 1) * c.width];
  };
  const auto segment =
      std::ranges::find_if(c.segments, [&](const Segment& s) { return i < s.tokens.end; });
  const float* q = &c.qkv[i * 3 * c.width];
  std::vector<double> output(c.width);
  double total = 0;
  for (const TokenRange& keys : segment->keys) {
    for (uint32_t j = keys.begin; j < keys.end; ++j) {
      const float* k = &c.qkv[(j * 3 + 1) * c.width];
      const int32_t distance = c.positions[i] - c.positions[j];
      double score = dot(q, k);
      if (c.reach > 0) {
        score += dot(q, row(c.key_table, c.reach - distance)) +
                 dot(k, row(c.query_table, c.reach + distance));
        score /= std::sqrt(3.0);
      }
      const double weight = std::exp(score / std::sqrt(static_cast<double>(c.width)));
      total += weight;
      for (size_t n = 0; n < c.width; ++n) output[n] += weight * k[c.width + n];
    }
  }
  for (double& value : output) value /= total;
  return output;
}

std::vector<float> Attend(Device& device, const Case& c, bool shorts) {
  const auto table = [&](const std::vector<float>& columns) {
    if (columns.empty()) return DistanceTable();
    const PackedWeights packed = PackWeights(device, columns, c.width, WeightFormat::kFloats, 0);
    const std::span floats(reinterpret_cast<const float*>(packed.strips.data()), columns.size());
    auto* strips = device.arena.Allocate<float>(floats.size());
    if (!shorts) std::ranges::copy(floats, strips);
    return DistanceTable{
        strips, shorts ? NarrowDistances(floats, c.width, {strips, floats.size() / 2}) : 0};
  };
  device.arena.Reset();
  const AttentionPlan plan = PlanAttention(c.positions, c.segments, c.queries, device.arena);
  // Whatever the kernel reads before writing it must not reach the output.
  std::vector<float> scratch(AttentionScratch(plan, c.width, c.reach > 0).size, std::nanf(""));
  std::vector<float> output(c.queries.size() * c.width, std::nanf(""));
  device.kernels.attend(
      {.plan = &plan,
       .width = c.width,
       .qkv = c.qkv.data(),
       .qkv_stride = 3 * c.width,
       .distances = {table(c.key_table), table(c.query_table), static_cast<size_t>(c.reach)},
       .shorts = shorts,
       .output = output.data(),
       .output_stride = c.width,
       .scratch = scratch.data()});
  return output;
}

void ExpectTheReference(const Case& c, const std::vector<float>& output, double tolerance) {
  for (size_t row = 0; row < c.queries.size(); ++row) {
    const std::vector<double> expected = Reference(c, c.queries[row]);
    for (size_t n = 0; n < c.width; ++n) {
      ASSERT_NEAR(output[row * c.width + n], expected[n], tolerance) << "row " << row;
    }
  }
}

using AttentionTest = EachIsa;
RUN_ON_EACH_ISA(AttentionTest);

TEST_P(AttentionTest, MatchesTheReferenceForAnyMaskAndPositions) {
  testing::Random random(7);
  for (int round = 0; round < 135; ++round) {
    SCOPED_TRACE(round);
    const Case c =
        RandomCase(random, size_t{16} << (round % 3), std::array{16, 272, 0}[round / 3 % 3],
                   1 + random.Below(round < 63 ? 20 : 150));
    ExpectTheReference(c, Attend(device_, c, false), 1e-5);
    if (FitsShorts(c.width)) ExpectTheReference(c, Attend(device_, c, true), 1e-3);
  }
}

// Vectors that all point one way have the largest products, be they along an axis or a diagonal.
TEST_P(AttentionTest, SixteenBitsNeitherOverflowNorDivideByZero) {
  testing::Random random(8);
  for (const auto& [reach, period] : {std::pair(16, 1U), {16, 64U}, {0, 1U}, {0, 64U}}) {
    Case c = RandomCase(random, 64, reach, 600);
    for (const float value : {-1.0F, 0.0F, 1.0F}) {
      for (std::vector<float>* values : {&c.qkv, &c.key_table, &c.query_table}) {
        for (size_t i = 0; i < values->size(); ++i) (*values)[i] = i % period == 0 ? value : 0;
      }
      ExpectTheReference(c, Attend(device_, c, true), 0.01);
    }
  }
}

TEST_P(AttentionTest, AHiddenTokenChangesNoBit) {
  testing::Random random(9);
  for (const int32_t reach : {0, 16}) {
    Case c = RandomCase(random, 64, reach, 20);
    c.segments = {{{0, 19}, {{{0, 19}}}}, {{19, 20}, {{{0, 20}}}}};
    c.queries = {0, 7, 18};
    Case changed = c;
    std::fill(changed.qkv.end() - 192, changed.qkv.end(), 1e6F);
    for (const bool shorts : {false, true}) {
      EXPECT_EQ(Attend(device_, changed, shorts), Attend(device_, c, shorts));
    }
  }
}

}  // namespace
}  // namespace xiyi::kernels
