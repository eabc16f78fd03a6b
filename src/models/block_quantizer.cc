#include "models/block_quantizer.h"

#include <hwy/base.h>

#include <algorithm>
#include <cmath>
#include <limits>

// A group is the weights that share a scale. Several scales are tried for each, since with so few
// weights one that happens to put them near its levels does much better than the obvious one.
namespace xiyi::models {
namespace {

using kernels::Block;
using kernels::kBlockInputs;
using kernels::kRunInputs;

// One value for each of four groups, which are searched side by side.
constexpr size_t kGroupLanes = 4;
using Lanes = float __attribute__((vector_size(kGroupLanes * sizeof(float))));

constexpr float kLargestUnit = 65504;
constexpr float kLargestSmallScale = 127;
constexpr float kLargestWeight = 8e6F;
// Far below the least unit. It keeps the search away from denormals and from division by zero.
constexpr float kNegligibleWeight = 1e-10F;

Lanes InEachLane(float value) { return Lanes{} + value; }
Lanes Lesser(Lanes a, Lanes b) { return a < b ? a : b; }
Lanes Greater(Lanes a, Lanes b) { return a > b ? a : b; }
Lanes Magnitude(Lanes values) { return Greater(values, -values); }

// The nearest whole numbers within the bounds.
Lanes WholeWithin(Lanes values, Lanes lowest, Lanes highest) {
  constexpr float kWithoutFraction = 3 << 22;
  return Lesser(Greater(values, lowest), highest) + kWithoutFraction - kWithoutFraction;
}

Lanes SmallScale(Lanes values) {
  return WholeWithin(values, InEachLane(-kLargestSmallScale), InEachLane(kLargestSmallScale));
}

float ValueOfUnit(uint16_t unit) {
  return hwy::F32FromF16(hwy::BitCastScalar<hwy::float16_t>(unit));
}

// The least positive half that is no less than `value`, or else the largest.
uint16_t UnitAtLeast(float value) {
  value = std::clamp(value, kNegligibleWeight, kLargestUnit);
  const auto nearest = hwy::BitCastScalar<uint16_t>(hwy::F16FromF32(value));
  return ValueOfUnit(nearest) < value ? nearest + 1 : nearest;
}

// Level n stands for the weight n · scale + offset.
struct Grid {
  Lanes Inverse() const { return 1 / (scale == 0 ? InEachLane(kNegligibleWeight) : scale); }

  Lanes scale{};
  Lanes offset{};
};

// Each group's best grid so far.
struct BestGrid {
  void Offer(const Grid& other, Lanes its_error) {
    const auto better = its_error < error;
    grid = {better ? other.scale : grid.scale, better ? other.offset : grid.offset};
    error = better ? its_error : error;
  }

  Grid grid;
  Lanes error = InEachLane(std::numeric_limits<float>::max());
};

// kGroupLanes neighbouring groups of kSize weights, with levels from kLowest to kHighest.
template <size_t kSize, int kLowest, int kHighest>
class WeightGroups {
 public:
  static constexpr size_t kInputs = kSize * kGroupLanes;

  // Takes those from `first` on. Weights past the end are zeros.
  void Load(std::span<const float> weights, size_t first) {
    for (size_t i = 0; i < kInputs; ++i) {
      weights_[i % kSize][i / kSize] = first + i < weights.size() ? weights[first + i] : 0;
    }
    Lanes sum{};
    for (Lanes& weight : weights_) {
      weight = Magnitude(weight) > kNegligibleWeight ? weight : Lanes{};
      weight = Lesser(Greater(weight, InEachLane(-kLargestWeight)), InEachLane(kLargestWeight));
      sum += Magnitude(weight);
    }
    least_ = most_ = weights_[0];
    for (size_t i = 0; i < kSize; ++i) {
      least_ = Lesser(least_, weights_[i]);
      most_ = Greater(most_, weights_[i]);
      importance_[i] = 1 + Magnitude(weights_[i]) / (sum / float{kSize} + kNegligibleWeight);
    }
  }

  Lanes Extreme() const { return most_ > -least_ ? most_ : least_; }

  // The grid on which the least weight lies `below` steps under the lowest level, and the greatest
  // `above` steps over the highest.
  Grid Spanning(float below, float above) const {
    const Lanes scale = (most_ - least_) / (kHighest - kLowest + below + above);
    return {scale, least_ + (below - kLowest) * scale};
  }

  void Try(const Grid& grid, BestGrid& best) const {
    Lanes error{};
    ForEachLevel(grid, [&](size_t i, Lanes level) {
      const Lanes difference = weights_[i] - grid.offset - level * grid.scale;
      error += importance_[i] * difference * difference;
    });
    best.Offer(grid, error);
  }

  // Keeps the levels that `grid` gives, and offers their least-squares grid. Its error lacks a term
  // that depends on the weights alone.
  void TryRefitted(const Grid& grid, const std::array<Lanes, 2>& moments, BestGrid& best) const {
    const auto& [total, mean] = moments;
    Lanes levels{};
    Lanes squares{};
    Lanes covariance{};
    ForEachLevel(grid, [&](size_t i, Lanes level) {
      const Lanes weighted = importance_[i] * level;
      levels += weighted;
      squares += weighted * level;
      covariance += weighted * (weights_[i] - mean);
    });
    // Unless all levels are equal, the variance is about 1 or more.
    const Lanes variance = squares - levels * levels / total;
    const Lanes scale = covariance / Greater(variance, InEachLane(0.5F));
    best.Offer({scale, mean - scale * levels / total}, -scale * covariance);
  }

  // The sum of the importances, and the weights' mean under them.
  std::array<Lanes, 2> Moments() const {
    Lanes total{};
    Lanes sum{};
    for (size_t i = 0; i < kSize; ++i) {
      total += importance_[i];
      sum += importance_[i] * weights_[i];
    }
    return {total, sum / total};
  }

  void WriteCodes(const Grid& grid, float code_of_zero, uint8_t* codes) const {
    ForEachLevel(grid, [&](size_t i, Lanes level) {
      for (size_t lane = 0; lane < kGroupLanes; ++lane) {
        codes[lane * kSize + i] = static_cast<uint8_t>(level[lane] + code_of_zero);
      }
    });
  }

 private:
  template <typename Body>
  void ForEachLevel(const Grid& grid, const Body& body) const {
    const Lanes inverse = grid.Inverse();
    for (size_t i = 0; i < kSize; ++i) {
      body(i, WholeWithin((weights_[i] - grid.offset) * inverse, InEachLane(kLowest),
                          InEachLane(kHighest)));
    }
  }

  std::array<Lanes, kSize> weights_;
  // How much each one's squared error counts. Large weights matter more to a model's answers.
  std::array<Lanes, kSize> importance_;
  Lanes least_;
  Lanes most_;
};

template <typename Groups>
auto LoadGroups(std::span<const float> weights) {
  std::array<Groups, kBlockInputs / Groups::kInputs> parts;
  for (size_t i = 0; i < parts.size(); ++i) parts[i].Load(weights, i * Groups::kInputs);
  return parts;
}

// The unit of which the largest magnitude is the largest small scale.
uint16_t UnitFor(Lanes magnitudes) {
  return UnitAtLeast(std::max({magnitudes[0], magnitudes[1], magnitudes[2], magnitudes[3]}) /
                     kLargestSmallScale);
}

void WriteSmallScales(Lanes scales, int8_t* to) {
  scales = SmallScale(scales);
  for (size_t lane = 0; lane < kGroupLanes; ++lane) to[lane] = static_cast<int8_t>(scales[lane]);
}

using FourBitGroups = WeightGroups<kRunInputs, 0, 15>;

Grid SearchFourBits(const FourBitGroups& groups) {
  constexpr std::array kOverhangs = {-0.4F, -0.1F, 0.2F, 0.5F};
  const std::array<Lanes, 2> moments = groups.Moments();
  BestGrid best;
  for (const float below : kOverhangs) {
    for (const float above : kOverhangs) {
      groups.TryRefitted(groups.Spanning(below, above), moments, best);
    }
  }
  for (int round = 0; round < 2; ++round) groups.TryRefitted(best.grid, moments, best);
  return best.grid;
}

void QuantizeToFourBits(std::span<const float> weights, Block& block) {
  const auto parts = LoadGroups<FourBitGroups>(weights);
  const std::array grids = {SearchFourBits(parts[0]), SearchFourBits(parts[1])};
  block.units[0] = UnitFor(Greater(grids[0].scale, grids[1].scale));
  block.units[1] = UnitFor(Greater(Magnitude(grids[0].offset), Magnitude(grids[1].offset)));
  const float scale_unit = ValueOfUnit(block.units[0]);
  const float offset_unit = ValueOfUnit(block.units[1]);
  for (size_t part = 0; part < parts.size(); ++part) {
    const Grid& exact = grids[part];
    BestGrid best;
    for (const float scale_side : {-0.5F, 0.5F}) {
      const Lanes scale = SmallScale(exact.scale / scale_unit + scale_side) * scale_unit;
      // The middle of the grid stays where it was.
      const Lanes offset = exact.offset + 7.5F * (exact.scale - scale);
      for (const float side : {-0.5F, 0.5F}) {
        parts[part].Try({scale, SmallScale(offset / offset_unit + side) * offset_unit}, best);
      }
    }
    int8_t* scales = &block.scales[part * kGroupLanes];
    WriteSmallScales(best.grid.scale / scale_unit, scales);
    WriteSmallScales(-best.grid.offset / offset_unit, scales + kernels::kBlockRuns);
    parts[part].WriteCodes(best.grid, 0, &block.codes[part * FourBitGroups::kInputs]);
  }
}

// Only scales that can be stored are tried. A negative one gives a positive extreme level -32.
void QuantizeToSixBits(std::span<const float> weights, Block& block) {
  using Groups = WeightGroups<kRunInputs / 2, -32, 31>;
  constexpr int kTrials = 16;
  constexpr float kFarthest = 32.4F;
  constexpr float kStride = 0.3F;  // About one small scale.
  const auto parts = LoadGroups<Groups>(weights);
  Lanes largest{};
  for (const Groups& groups : parts) largest = Greater(largest, Magnitude(groups.Extreme()));
  block.units[0] = UnitFor(largest / 30);
  const float unit = ValueOfUnit(block.units[0]);
  for (size_t part = 0; part < parts.size(); ++part) {
    const Lanes extreme = parts[part].Extreme() / unit;
    BestGrid best;
    for (int trial = 0; trial < kTrials; ++trial) {
      const float level = kFarthest - kStride * static_cast<float>(trial);
      parts[part].Try({SmallScale(extreme / -level) * unit}, best);
    }
    // Where the small scales are few, all of those may have been rounded down too far.
    const Lanes above = SmallScale(Magnitude(extreme) / 31 + 0.5F);
    parts[part].Try({above * unit}, best);
    WriteSmallScales(best.grid.scale / unit, &block.scales[part * kGroupLanes]);
    parts[part].WriteCodes(best.grid, 32, &block.codes[part * Groups::kInputs]);
  }
}

void QuantizeToEightBits(std::span<const float> weights, Block& block) {
  using Groups = WeightGroups<kRunInputs, -127, 127>;
  const auto parts = LoadGroups<Groups>(weights);
  for (size_t part = 0; part < parts.size(); ++part) {
    const Lanes extreme = Magnitude(parts[part].Extreme());
    BestGrid best;
    for (const float level : {127.0F, 126.0F, 125.0F, 124.0F}) {
      Grid grid;
      for (size_t lane = 0; lane < kGroupLanes; ++lane) {
        grid.scale[lane] = ValueOfUnit(UnitAtLeast(extreme[lane] / level));
      }
      parts[part].Try(grid, best);
    }
    for (size_t lane = 0; lane < kGroupLanes; ++lane) {
      block.units[part * kGroupLanes + lane] = UnitAtLeast(best.grid.scale[lane]);
    }
    parts[part].WriteCodes(best.grid, 128, &block.codes[part * Groups::kInputs]);
  }
}

}  // namespace

void QuantizeBlocks(std::span<const float> weights, size_t bits, std::span<Block> blocks) {
  const auto quantize = bits == 4   ? QuantizeToFourBits
                        : bits == 6 ? QuantizeToSixBits
                                    : QuantizeToEightBits;
  for (size_t first = 0; first < weights.size(); first += kBlockInputs) {
    Block& block = blocks[first / kBlockInputs];
    block = {};
    quantize(weights.subspan(first, std::min(kBlockInputs, weights.size() - first)), block);
  }
}

}  // namespace xiyi::models
