// Part of kernels.cc: kernels that work on one row.

void WidenHalves(std::span<const uint16_t> halves, float* output) {
  const hn::Rebind<uint16_t, FloatTag> bits;
  const hn::Rebind<hwy::float16_t, FloatTag> half;
  for (size_t i = 0; i < halves.size(); i += kLanes) {
    Store(hn::PromoteTo(kFloat, hn::BitCast(half, hn::LoadU(bits, &halves[i]))), output + i);
  }
}

float DotProduct(std::span<const float> a, const float* b) {
  Floats sum = hn::Zero(kFloat);
  for (size_t i = 0; i < a.size(); i += kLanes) sum = hn::MulAdd(Load(&a[i]), Load(b + i), sum);
  return hn::ReduceSum(kFloat, sum);
}

// The sum of add(running sum, values) over a row. Four sums run side by side, to hide the latency.
template <typename Add>
HWY_INLINE float SumOver(std::span<const float> row, const Add& add) {
  Floats sums[4] = {hn::Zero(kFloat), hn::Zero(kFloat), hn::Zero(kFloat), hn::Zero(kFloat)};
  size_t i = 0;
  for (; i + 4 * kLanes <= row.size(); i += 4 * kLanes) {
#pragma GCC unroll 4
    for (size_t v = 0; v < 4; ++v) sums[v] = add(sums[v], Load(&row[i + v * kLanes]));
  }
  for (; i < row.size(); i += kLanes) sums[0] = add(sums[0], Load(&row[i]));
  return hn::ReduceSum(kFloat, hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3])));
}

void LayerNorm(std::span<const float> row, const Norm& norm, float* output) {
  const auto width = static_cast<float>(row.size());
  const Floats mean =
      Splat(SumOver(row, [](Floats sum, Floats x) HWY_ATTR { return hn::Add(sum, x); }) / width);
  const float squares = SumOver(row, [&](Floats sum, Floats x) HWY_ATTR {
    const Floats centred = hn::Sub(x, mean);
    return hn::MulAdd(centred, centred, sum);
  });
  const Floats scale = Splat(1 / std::sqrt(squares / width + norm.epsilon));

  const float* gain = norm.gain;
  const float* bias = norm.bias;
  for (size_t i = 0; i < row.size(); i += kLanes) {
    Floats value = hn::Mul(hn::Sub(Load(&row[i]), mean), scale);
    if (gain != nullptr) value = hn::MulAdd(value, Load(gain + i), Load(bias + i));
    Store(value, output + i);
  }
}

// The Walsh-Hadamard butterflies from kDistance up that stay within one vector.
template <size_t kDistance = 1>
HWY_INLINE Floats ButterfliesWithin(Floats values) {
  if constexpr (kDistance < kLanes) {
    const Ints lane = hn::Iota(kInt, 0);
    const Ints distance = hn::Set(kInt, kDistance);
    Floats partner;
    if constexpr (kDistance == 1) {
      partner = hn::Reverse2(kFloat, values);
    } else if constexpr (kDistance == 2) {
      partner = hn::Per4LaneBlockShuffle<1, 0, 3, 2>(values);
    } else {
      partner = hn::TableLookupLanes(values, hn::IndicesFromVec(kFloat, hn::Xor(lane, distance)));
    }
    const auto is_upper = hn::RebindMask(kFloat, hn::TestBit(lane, distance));
    const Floats sign = hn::IfThenElse(is_upper, Splat(-1.0F), Splat(1.0F));
    return ButterfliesWithin<2 * kDistance>(hn::MulAdd(values, sign, partner));
  } else {
    return values;
  }
}

// Nothing is fused and the order is the same at every vector width, so all instruction sets agree
// to the bit.
template <size_t kVectors>
HWY_INLINE void RotateBlock(const float* from, BalanceView balance, Floats (&block)[kVectors]) {
#pragma GCC unroll 16
  for (size_t v = 0; v < kVectors; ++v) {
    const Floats centred = hn::Sub(Load(from + v * kLanes), Load(balance.centres + v * kLanes));
    block[v] = ButterfliesWithin(hn::Mul(centred, Load(balance.gains + v * kLanes)));
  }
#pragma GCC unroll 6
  for (size_t distance = 1; distance < kVectors; distance *= 2) {
#pragma GCC unroll 16
    for (size_t pair = 0; pair < kVectors / 2; ++pair) {
      const size_t v = pair / distance * 2 * distance + pair % distance;
      const Floats sum = hn::Add(block[v], block[v + distance]);
      block[v + distance] = hn::Sub(block[v], block[v + distance]);
      block[v] = sum;
    }
  }
}

// Calls body(first index, rotated vectors) for each block of `values`.
template <typename Body>
HWY_INLINE void ForEachRotatedBlock(std::span<const float> values, size_t block,
                                    BalanceView balance, const Body& body) {
  WithConstant<3>(std::bit_width(block / 64), [&](auto doublings) HWY_ATTR {
    constexpr size_t kBlock = size_t{32} << doublings;
    for (size_t at = 0; at < values.size(); at += kBlock) {
      Floats rotated[kBlock / kLanes];
      RotateBlock(&values[at], balance.From(at), rotated);
      body(at, rotated);
    }
  });
}

void Rotate(std::span<float> values, size_t block, BalanceView balance) {
  ForEachRotatedBlock(values, block, balance, [&](size_t at, const auto& rotated) HWY_ATTR {
    for (size_t v = 0; v < std::size(rotated); ++v) Store(rotated[v], &values[at + v * kLanes]);
  });
}

// The larger magnitude.
HWY_INLINE Floats MaxMagnitude(Floats a, Floats b) {
#if HWY_TARGET == HWY_AVX3
  return Floats{_mm512_range_ps(a.raw, b.raw, 0b1011)};
#else
  return hn::Max(hn::Abs(a), hn::Abs(b));
#endif
}

// Four vectors of levels, as bytes in the same order.
HWY_INLINE auto Narrow(const Ints (&levels)[4]) {
  const hn::Repartition<int16_t, IntTag> words;
  const hn::Repartition<int8_t, IntTag> bytes;
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  // x86 packs within each 128 bits, so one permutation at the end restores the order.
  const auto packed = hn::ReorderDemote2To(bytes, hn::ReorderDemote2To(words, levels[0], levels[1]),
                                           hn::ReorderDemote2To(words, levels[2], levels[3]));
  alignas(kCacheLine) static constexpr auto kOrder = [] {
    std::array<int32_t, kLanes> order{};
    for (size_t i = 0; i < kLanes; ++i)
      order[i] = static_cast<int32_t>(i % (kLanes / 4) * 4 + i / (kLanes / 4));
    return order;
  }();
  return hn::BitCast(bytes, hn::TableLookupLanes(hn::BitCast(kInt, packed),
                                                 hn::SetTableIndices(kInt, kOrder.data())));
#else
  return hn::OrderedDemote2To(bytes, hn::OrderedDemote2To(words, levels[0], levels[1]),
                              hn::OrderedDemote2To(words, levels[2], levels[3]));
#endif
}

// What an instruction set needs of quantised activations, beyond each one fitting in a byte.
enum class Bounds {
  kNone,
  kPairs,  // The sum of two neighbours fits too.
  kRuns,   // That, and kLongestActivations.
};

// The least magnitude that may become level 127 under Bounds::kRuns. A run is four of AVX2's
// vectors, whose lanes 0, 1, 4 and 5 make up its first half.
template <typename Vector, size_t kVectors>
HWY_INLINE Vector LimitOfRuns(const Vector (&block)[kVectors]) {
  Vector longest = hn::Zero(kFloat);
#pragma GCC unroll 8
  for (size_t first = 0; first < kVectors; first += 4) {
    Vector squares = hn::Zero(kFloat);
#pragma GCC unroll 4
    for (size_t v = first; v < first + 4; ++v) squares = hn::MulAdd(block[v], block[v], squares);
    squares = hn::Add(squares, hn::Reverse2(kFloat, squares));
    longest = hn::Max(longest, hn::Add(squares, hn::SwapAdjacentBlocks(squares)));
  }
  // Rounding 16 values makes them at most 2 longer.
  return hn::Mul(hn::Sqrt(longest), Splat(127.0F / (kLongestActivations - 2)));
}

// -128 times the sum of each half of a run, modulo 2^16, side by side in a word.
template <typename Bytes>
HWY_INLINE int32_t RunOffset(Bytes levels) {
  const hn::Repartition<int16_t, IntTag> shorts;
  const auto add = [&](Ints a, Ints b) HWY_ATTR {
    return hn::BitCast(kInt, hn::Add(hn::BitCast(shorts, a), hn::BitCast(shorts, b)));
  };
  const auto offset = hn::Set(hn::Repartition<uint8_t, IntTag>(), 128);
  auto sums = hn::BitCast(kInt, hn::Neg(hn::SatWidenMulPairwiseAdd(shorts, offset, levels)));
  sums = add(sums, hn::SwapAdjacentBlocks(sums));
  sums = add(sums, hn::Shuffle1032(sums));
  return hn::GetLane(add(sums, hn::Shuffle2301(sums)));
}

template <Bounds kBounds, size_t kVectors>
HWY_INLINE BlockScale QuantizeBlock(const Floats (&block)[kVectors], int8_t* to,
                                    std::byte* run_offsets) {
  // The floor keeps a block of zeros away from a division by zero and from denormal scales.
  Floats farthest[2] = {Splat(1e-20F), Splat(1e-20F)};
#pragma GCC unroll 32
  for (size_t v = 0; v < kVectors; ++v) {
    Floats value = block[v];
    if constexpr (kBounds != Bounds::kNone)
      value = MaxMagnitude(value, hn::Add(value, hn::Reverse2(kFloat, value)));
    farthest[v % 2] = MaxMagnitude(farthest[v % 2], value);
  }
  if constexpr (kBounds == Bounds::kRuns) farthest[0] = hn::Max(farthest[0], LimitOfRuns(block));
  const Floats largest = hn::MaxOfLanes(kFloat, MaxMagnitude(farthest[0], farthest[1]));
  // Rounding can take a pair's sum from 127 to 128, and no further.
  const Floats inverse = hn::Div(Splat(127.0F), largest);

  Ints sum = hn::Zero(kInt);
#pragma GCC unroll 8
  for (size_t first = 0; first < kVectors; first += 4) {
    Ints levels[4];
#pragma GCC unroll 4
    for (size_t v = 0; v < 4; ++v) {
      levels[v] = NearestInts(hn::Mul(block[first + v], inverse));
      if constexpr (kBounds != Bounds::kRuns) sum = hn::Add(sum, levels[v]);
    }
    const auto bytes = Narrow(levels);
    hn::StoreU(bytes, hn::DFromV<decltype(bytes)>(), to + first * kLanes);
    if constexpr (kBounds == Bounds::kRuns) {
      const int32_t offset = RunOffset(bytes);
      std::memcpy(run_offsets + first, &offset, sizeof offset);
    }
  }
  return {hn::GetLane(largest) * (1.0F / 127), -128 * hn::ReduceSum(kInt, sum)};
}

// Where the offset of the run that begins at `column` lies in a row.
HWY_INLINE size_t RunOffsetPlace(const Operand& operand, size_t column) {
  return operand.width + column / kRunInputs * sizeof(int32_t);
}

template <Bounds kBounds>
void StoreRow(std::span<const float> values, const Operand& operand, size_t row, size_t column) {
  if constexpr (kBounds == Bounds::kPairs) {
    if (operand.short_runs) return StoreRow<Bounds::kRuns>(values, operand, row, column);
  }
  std::byte* start = operand.values + row * operand.stride;
  if (operand.format == WeightFormat::kFloats) {
    std::memcpy(start + column * sizeof(float), values.data(), values.size_bytes());
    return;
  }
  int8_t* to = reinterpret_cast<int8_t*>(start) + column;
  BlockScale* scale =
      operand.scales + ((row * operand.width + column) >> std::countr_zero(operand.block));
  const BalanceView balance = operand.balance.From(column);
  ForEachRotatedBlock(values, operand.block, balance, [&](size_t at, const auto& rotated) HWY_ATTR {
    *scale++ =
        QuantizeBlock<kBounds>(rotated, to + at, start + RunOffsetPlace(operand, column + at));
  });
}
