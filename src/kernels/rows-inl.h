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

void LayerNorm(std::span<const float> row, const Norm& norm, float* output) {
  const auto width = static_cast<float>(row.size());
  Floats sum = hn::Zero(kFloat);
  for (size_t i = 0; i < row.size(); i += kLanes) sum = hn::Add(sum, Load(&row[i]));
  const Floats mean = Splat(hn::ReduceSum(kFloat, sum) / width);

  Floats squares = hn::Zero(kFloat);
  for (size_t i = 0; i < row.size(); i += kLanes) {
    const Floats centred = hn::Sub(Load(&row[i]), mean);
    squares = hn::MulAdd(centred, centred, squares);
  }
  const Floats scale = Splat(1 / std::sqrt(hn::ReduceSum(kFloat, squares) / width + norm.epsilon));

  for (size_t i = 0; i < row.size(); i += kLanes) {
    Floats value = hn::Mul(hn::Sub(Load(&row[i]), mean), scale);
    if (norm.gain != nullptr) value = hn::MulAdd(value, Load(norm.gain + i), Load(norm.bias + i));
    Store(value, output + i);
  }
}

// Without these, the mean of a block (GELU's output has one) would gather in one coefficient.
// Packed weights depend on them: a change needs a new cache format.
alignas(kCacheLine) constexpr std::array<float, kMaxBlock> kRotationSigns = [] {
  std::array<float, kMaxBlock> signs{};
  uint32_t state = 1;
  for (float& sign : signs) {
    state = state * 1664525 + 1013904223;
    sign = (state >> 31) != 0 ? -1.0F : 1.0F;
  }
  return signs;
}();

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

// Only adds, in the same order at every vector width, so all instruction sets agree to the bit.
template <size_t kVectors>
HWY_INLINE void RotateBlock(const float* from, Floats (&block)[kVectors]) {
#pragma GCC unroll 16
  for (size_t v = 0; v < kVectors; ++v) {
    block[v] =
        ButterfliesWithin(hn::Mul(Load(from + v * kLanes), Load(&kRotationSigns[v * kLanes])));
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
HWY_INLINE void ForEachRotatedBlock(std::span<const float> values, size_t block, const Body& body) {
  WithConstant<3>(std::bit_width(block / 64), [&](auto doublings) HWY_ATTR {
    constexpr size_t kBlock = size_t{32} << doublings;
    for (size_t at = 0; at < values.size(); at += kBlock) {
      Floats rotated[kBlock / kLanes];
      RotateBlock(&values[at], rotated);
      body(at, rotated);
    }
  });
}

void Rotate(std::span<float> values, size_t block) {
  ForEachRotatedBlock(values, block, [&](size_t at, const auto& rotated) HWY_ATTR {
    for (size_t v = 0; v < std::size(rotated); ++v) Store(rotated[v], &values[at + v * kLanes]);
  });
}

template <typename Value, size_t kVectors>
HWY_INLINE BlockScale QuantizeBlock(const Floats (&block)[kVectors], Value* to) {
  Floats largest = hn::Abs(block[0]);
#pragma GCC unroll 16
  for (size_t v = 1; v < kVectors; ++v) largest = hn::Max(largest, hn::Abs(block[v]));
  // The floor keeps a block of zeros away from a division by zero and from denormal scales.
  largest = hn::Max(hn::MaxOfLanes(kFloat, largest), Splat(1e-20F));
  const Floats inverse = hn::Div(Splat(127.0F), largest);

  const hn::Rebind<Value, IntTag> narrow;
  Ints sum = hn::Zero(kInt);
#pragma GCC unroll 16
  for (size_t v = 0; v < kVectors; ++v) {
    Ints levels = hn::NearestInt(hn::Mul(block[v], inverse));
    sum = hn::Add(sum, levels);
    // WidenedDot pairs the even bytes of a weight step, then the odd ones.
    if constexpr (sizeof(Value) == 2) levels = hn::Per4LaneBlockShuffle<3, 1, 2, 0>(levels);
    hn::StoreU(hn::DemoteTo(narrow, levels), narrow, to + v * kLanes);
  }
  return {hn::GetLane(largest) * (1.0F / 127), -128 * hn::ReduceSum(kInt, sum)};
}

template <typename Value>
void StoreRow(std::span<const float> values, const Operand& operand, size_t row, size_t column) {
  std::byte* start = operand.values + row * operand.stride;
  if (operand.precision == Precision::kFp32) {
    std::memcpy(start + column * sizeof(float), values.data(), values.size_bytes());
    return;
  }
  Value* to = reinterpret_cast<Value*>(start) + column;
  BlockScale* scale = operand.scales + (row * operand.width + column) / operand.block;
  ForEachRotatedBlock(values, operand.block, [&](size_t at, const auto& rotated) HWY_ATTR {
    *scale++ = QuantizeBlock(rotated, to + at);
  });
}
