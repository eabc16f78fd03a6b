// Part of kernels.cc: the inner loop of every product, and the instructions that it is made of.
//
// A Dot adds one step of a strip times a broadcast 32-bit word of a row to a vector of sums. When
// its kParts is 2, a step takes two words and two such additions.

constexpr size_t kTileVectors = HWY_REGISTERS >= 32 ? 4 : 2;
constexpr size_t kTileColumns = kTileVectors * kLanes;

HWY_INLINE Ints BroadcastWord(const std::byte* from) {
  int32_t word = 0;
  std::memcpy(&word, from, sizeof word);
  return hn::Set(kInt, word);
}

struct FloatDot {
  using Sums = Floats;
  static constexpr size_t kParts = 1;

  static HWY_INLINE Floats Weights(const std::byte* step, size_t /*part*/) {
    return Load(reinterpret_cast<const float*>(step));
  }
  static HWY_INLINE Floats Input(const std::byte* word) {
    return Splat(*reinterpret_cast<const float*>(word));
  }
  static HWY_INLINE Floats Add(Floats sums, Floats weights, Floats input) {
    return hn::MulAdd(weights, input, sums);
  }
};

struct IntegerDot {
  using Sums = Ints;
  using Value = int8_t;
  static constexpr size_t kParts = 1;

  static HWY_INLINE Ints Start(const BlockScale& block) { return hn::Set(kInt, block.offset); }
  static HWY_INLINE Ints Weights(const std::byte* step, size_t /*part*/) {
    return hn::LoadU(kInt, reinterpret_cast<const int32_t*>(step));
  }
  static HWY_INLINE Ints Input(const std::byte* word) { return BroadcastWord(word); }
};

// Signed bytes on both sides, since that is what Arm's dot product takes.
struct PortableDot : IntegerDot {
  static HWY_INLINE Ints Start(const BlockScale& /*block*/) { return hn::Zero(kInt); }
  static HWY_INLINE Ints Weights(const std::byte* step, size_t part) {
    return hn::Xor(IntegerDot::Weights(step, part), hn::Set(kInt, ~0x7F7F7F7F));
  }
  static HWY_INLINE Ints Add(Ints sums, Ints weights, Ints input) {
    const hn::Repartition<int8_t, IntTag> bytes;
    return hn::SumOfMulQuadAccumulate(kInt, hn::BitCast(bytes, weights), hn::BitCast(bytes, input),
                                      sums);
  }
};

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
// In assembly because Highway's VNNI target also needs VBMI2, which Cascade Lake lacks, and it has
// none for AVX-VNNI.
struct VnniDot : IntegerDot {
  static HWY_INLINE Ints Add(Ints sums, Ints weights, Ints input) {
    auto raw = sums.raw;
#if HWY_TARGET == HWY_AVX3
    asm("vpdpbusd %2, %1, %0" : "+v"(raw) : "v"(weights.raw), "v"(input.raw));
#else
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(raw) : "x"(weights.raw), "x"(input.raw));
#endif
    return Ints{raw};
  }
};
#endif

#if HWY_TARGET == HWY_AVX2
// AVX2's byte product saturates at 16 bits, so both sides are widened instead: activations when
// they are stored, weights with one instruction for every six rows.
struct WidenedDot : IntegerDot {
  using Value = int16_t;
  static constexpr size_t kParts = 2;

  static HWY_INLINE Ints Weights(const std::byte* step, size_t part) {
    const hn::Repartition<uint16_t, IntTag> words;
    const auto pairs = hn::BitCast(words, IntegerDot::Weights(step, part));
    return hn::BitCast(kInt,
                       part == 0 ? hn::And(pairs, hn::Set(words, 0xFF)) : hn::ShiftRight<8>(pairs));
  }
  // One statement, or the compiler schedules all products first and spills them.
  static HWY_INLINE Ints Add(Ints sums, Ints weights, Ints input) {
    auto raw = sums.raw;
    decltype(raw) product;
    asm("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
        : "+x"(raw), "=&x"(product)
        : "x"(weights.raw), "x"(input.raw));
    return Ints{raw};
  }
};
#endif

// Columns of a right-hand side. Strides are in bytes.
struct Strips {
  const std::byte* first;
  size_t strip_stride;
  size_t step_stride = kStepBytes;

  Strips From(size_t column, size_t step) const {
    return {first + column / kStripColumns * strip_stride + column % kStripColumns * 4 +
                step * step_stride,
            strip_stride, step_stride};
  }
};

// Walks over memory that will be needed next, a little at each step of the inner loop.
struct Prefetcher {
  const std::byte* next;
  size_t bytes_per_step;

  HWY_INLINE void Step() {
    __builtin_prefetch(next, 0, 2);
    next += bytes_per_step;
  }
};

struct NoPrefetcher {
  void Step() {}
};

template <typename Dot, size_t kRows, size_t kVectors, typename Prefetch>
HWY_INLINE void Accumulate(const std::byte* input, size_t input_stride, const Strips& strips,
                           size_t steps, Prefetch& prefetcher,
                           typename Dot::Sums (&sums)[kRows][kVectors]) {
  Strips step = strips;
  for (; steps > 0; --steps, step.first += step.step_stride) {
    prefetcher.Step();
#pragma GCC unroll 2
    for (size_t part = 0; part < Dot::kParts; ++part, input += 4) {
      typename Dot::Sums weights[kVectors];
#pragma GCC unroll 4
      for (size_t v = 0; v < kVectors; ++v) {
        weights[v] = Dot::Weights(step.From(v * kLanes, 0).first, part);
      }
#pragma GCC unroll 6
      for (size_t r = 0; r < kRows; ++r) {
        const auto word = Dot::Input(input + r * input_stride);
#pragma GCC unroll 4
        for (size_t v = 0; v < kVectors; ++v) sums[r][v] = Dot::Add(sums[r][v], weights[v], word);
      }
    }
  }
}

// Calls body(row, vector) for each register of a tile, unrolled.
template <size_t kRows, size_t kVectors, typename Body>
HWY_INLINE void ForEachRegister(const Body& body) {
#pragma GCC unroll 6
  for (size_t r = 0; r < kRows; ++r) {
#pragma GCC unroll 4
    for (size_t v = 0; v < kVectors; ++v) body(r, v);
  }
}

template <typename T>
struct Rows {
  T* first;
  size_t stride;  // In elements.

  T* operator[](size_t row) const { return first + row * stride; }
  Rows From(size_t row, size_t column) const { return {(*this)[row] + column, stride}; }
};

// Sets `output`, or with `add` adds to it, one register tile of input · strips in fp32.
template <size_t kRows, size_t kVectors, typename Prefetch>
HWY_NOINLINE Prefetch FloatTile(Rows<const float> input, const Strips& strips, size_t depth,
                                bool add, Rows<float> output, Prefetch prefetcher) {
  Floats sums[kRows][kVectors];
  ForEachRegister<kRows, kVectors>([&](size_t r, size_t v) HWY_ATTR {
    sums[r][v] = add ? Load(output[r] + v * kLanes) : hn::Zero(kFloat);
  });
  Accumulate<FloatDot>(reinterpret_cast<const std::byte*>(input.first),
                       input.stride * sizeof(float), strips, depth, prefetcher, sums);
  ForEachRegister<kRows, kVectors>([&](size_t r, size_t v)
                                       HWY_ATTR { Store(sums[r][v], output[r] + v * kLanes); });
  return prefetcher;
}
