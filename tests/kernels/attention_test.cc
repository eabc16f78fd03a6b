#include "kernels/attention.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/each_isa.h"
#include "support/random.h"

namespace xiyi::kernels {
namespace {

struct Case {
  size_t width;
  int32_t reach;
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
      const double score = dot(q, k) + dot(q, row(c.key_table, c.reach - distance)) +
                           dot(k, row(c.query_table, c.reach + distance));
      const double weight = std::exp(score / std::sqrt(3.0 * static_cast<double>(c.width)));
      total += weight;
      for (size_t n = 0; n < c.width; ++n) output[n] += weight * k[c.width + n];
    }
  }
  for (double& value : output) value /= total;
  return output;
}

using AttentionTest = EachIsa;
RUN_ON_EACH_ISA(AttentionTest);

TEST_P(AttentionTest, MatchesTheReferenceForAnyMaskAndPositions) {
  testing::Random random(7);
  for (int round = 0; round < 90; ++round) {
    const Case c = RandomCase(random, size_t{16} << (round % 3), round % 2 == 0 ? 16 : 272,
                              1 + random.Below(round < 45 ? 20 : 150));
    const PackedWeights keys = PackWeights(device_, c.key_table, c.width, Precision::kFp32, 0);
    const PackedWeights queries = PackWeights(device_, c.query_table, c.width, Precision::kFp32, 0);
    const AttentionPlan plan = PlanAttention(c.positions, c.segments, c.queries, device_.arena);
    // Whatever the kernel reads before writing it must not reach the output.
    std::vector<float> scratch(AttentionScratch(plan, c.width).size, std::nanf(""));
    std::vector<float> output(c.queries.size() * c.width, std::nanf(""));
    device_.kernels.attend({.plan = &plan,
                            .width = c.width,
                            .qkv = c.qkv.data(),
                            .qkv_stride = 3 * c.width,
                            .distances = {reinterpret_cast<const float*>(keys.strips.data()),
                                          reinterpret_cast<const float*>(queries.strips.data()),
                                          static_cast<size_t>(c.reach)},
                            .output = output.data(),
                            .output_stride = c.width,
                            .scratch = scratch.data()});
    for (size_t row = 0; row < c.queries.size(); ++row) {
      const std::vector<double> expected = Reference(c, c.queries[row]);
      for (size_t n = 0; n < c.width; ++n) {
        ASSERT_NEAR(output[row * c.width + n], expected[n], 1e-5) << "round " << round;
      }
    }
  }
}

}  // namespace
}  // namespace xiyi::kernels
