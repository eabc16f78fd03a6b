// Part of kernels.cc: the inner loop of every product, and the instructions that it is made of.
//
// A Dot adds one step of a strip times a broadcast 32-bit word of a row to a vector of sums. A
// word is a float or four bytes, or in a Dot's `Shorts` two 16-bit integers.

constexpr size_t kTileVectors = HWY_REGISTERS >= 32 ? 4 : 2;
constexpr size_t kTileColumns = kTileVectors * kLanes;

HWY_INLINE Ints BroadcastWord(const std::byte* from) {
  int32_t word = 0;
  std::memcpy(&word, from, sizeof word);
  return hn::Set(kInt, word);
}

struct FloatDot {
  using Sums = Floats;

  static HWY_INLINE Floats Weights(const std::byte* step) {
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
  static constexpr Bounds kBounds = Bounds::kNone;

  static HWY_INLINE Ints Start(const BlockScale& block) { return hn::Set(kInt, block.offset); }
  static HWY_INLINE Ints Weights(const std::byte* step) {
    return hn::LoadU(kInt, reinterpret_cast<const int32_t*>(step));
  }
  static HWY_INLINE Ints Input(const std::byte* word) { return BroadcastWord(word); }
};

// Signed bytes on both sides, since that is what Arm's dot product takes.
struct PortableDot : IntegerDot {
  static HWY_INLINE Ints Start(const BlockScale& /*block*/) { return hn::Zero(kInt); }
  static HWY_INLINE Ints Weights(const std::byte* step) {
    return hn::Xor(IntegerDot::Weights(step), hn::Set(kInt, ~0x7F7F7F7F));
  }
  static HWY_INLINE Ints Add(Ints sums, Ints weights, Ints input) {
    const hn::Repartition<int8_t, IntTag> bytes;
    return hn::SumOfMulQuadAccumulate(kInt, hn::BitCast(bytes, weights), hn::BitCast(bytes, input),
                                      sums);
  }

  struct Shorts : IntegerDot {
    static HWY_INLINE Ints Add(Ints sums, Ints weights, Ints input) {
      const hn::Repartition<int16_t, IntTag> shorts;
      return hn::Add(sums, hn::WidenMulPairwiseAdd(kInt, hn::BitCast(shorts, weights),
                                                   hn::BitCast(shorts, input)));
    }
  };
};

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
// In assembly because Highway's VNNI target also needs VBMI2, which Cascade Lake lacks, and it has
// none for AVX-VNNI.
struct VnniDot : IntegerDot {
  static HWY_INLINE Ints Add(Ints sums, Ints weights, Ints input) {
    auto raw = sums.raw;
#if HWY_TARGET == HWY_AVX3
    asm volatile("vpdpbusd %2, %1, %0" : "+v"(raw) : "v"(weights.raw), "v"(input.raw));
#else
    asm volatile("%{vex%} vpdpbusd %2, %1, %0" : "+x"(raw) : "x"(weights.raw), "x"(input.raw));
#endif
    return Ints{raw};
  }

  struct Shorts : IntegerDot {
    static HWY_INLINE Ints Add(Ints sums, Ints weights, Ints input) {
      auto raw = sums.raw;
#if HWY_TARGET == HWY_AVX3
      asm volatile("vpdpwssd %2, %1, %0" : "+v"(raw) : "v"(weights.raw), "v"(input.raw));
#else
      asm volatile("%{vex%} vpdpwssd %2, %1, %0" : "+x"(raw) : "x"(weights.raw), "x"(input.raw));
#endif
      return Ints{raw};
    }
  };
};
#endif

#if HWY_TARGET == HWY_AVX2
// As PairedDot below, but without the second multiplication that widens each product: the sums stay
// in 16 bits for a whole run. They wrap around, but they start from the run's offset, and so end as
// the signed weights' exact product. See kRunInputs.
struct RunDot : IntegerDot {
  static constexpr Bounds kBounds = Bounds::kRuns;

  // Adds one step to a row's two vectors. One statement, or the compiler schedules all products
  // first and spills them.
  static HWY_INLINE void Add(Ints (&sums)[2], const Ints (&weights)[2], Ints input) {
    decltype(input.raw) product;
    asm volatile(
        "vpmaddubsw %3, %4, %2\n\tvpmaddubsw %3, %5, %3\n\tvpaddw %2, %0, %0\n\tvpaddw %3, %1, %1"
        : "+x"(sums[0].raw), "+x"(sums[1].raw), "=&x"(product), "+&x"(input.raw)
        : "x"(weights[0].raw), "x"(weights[1].raw));
  }

  // The same for sums that would start from 0.
  static HWY_INLINE void Set(Ints (&sums)[2], const Ints (&weights)[2], Ints input) {
    asm volatile("vpmaddubsw %2, %3, %0\n\tvpmaddubsw %2, %4, %1"
                 : "=&x"(sums[0].raw), "=x"(sums[1].raw)
                 : "x"(input.raw), "x"(weights[0].raw), "x"(weights[1].raw));
  }

  // Widens the sums, each half times its 16-bit factor.
  static HWY_INLINE Ints Times(Ints sums, Ints factors) {
    return Ints{_mm256_madd_epi16(sums.raw, factors.raw)};
  }

  // `total` stays in memory, since the 16-bit sums take all the registers.
  static HWY_INLINE void Widen(Ints sums, Ints& total) {
    alignas(32) static constexpr int16_t kOnes[16] = {1, 1, 1, 1, 1, 1, 1, 1,
                                                      1, 1, 1, 1, 1, 1, 1, 1};
    asm volatile("vpmaddwd %2, %0, %0\n\tvpaddd %1, %0, %0\n\tvmovdqa %0, %1"
                 : "+x"(sums.raw), "+m"(total.raw)
                 : "m"(kOnes));
  }
};

// AVX2's byte product adds w0·a0 + w1·a1 with saturation at 16 bits. Weights are from 1 to 255, so
// it is exact if |a0|, |a1| and |a0 + a1| are all at most 128, which the activations' scale sees
// to. That costs them less than half a bit, and saves widening both sides.
struct PairedDot : IntegerDot {
  static constexpr Bounds kBounds = Bounds::kPairs;
  using Runs = RunDot;

  // One statement, or the compiler schedules all products first and spills them. No register is
  // left for the ones.
  static HWY_INLINE Ints Add(Ints sums, Ints weights, Ints input) {
    alignas(32) static constexpr int16_t kOnes[16] = {1, 1, 1, 1, 1, 1, 1, 1,
                                                      1, 1, 1, 1, 1, 1, 1, 1};
    auto raw = sums.raw;
    decltype(raw) product;
    asm volatile("vpmaddubsw %3, %2, %1\n\tvpmaddwd %4, %1, %1\n\tvpaddd %1, %0, %0"
                 : "+x"(raw), "=&x"(product)
                 : "x"(weights.raw), "x"(input.raw), "m"(kOnes));
    return Ints{raw};
  }

  // For signed weights, and activations of any size: the weights' signs move to the activations.
  static HWY_INLINE Ints AddSigned(Ints sums, Ints weights, Ints input) {
    decltype(sums.raw) product;
    asm volatile(
        "vpsignb %2, %3, %1\n\tvpmaddubsw %1, %4, %1\n\tvpmaddwd %5, %1, %1\n\tvpaddd %1, %0, %0"
        : "+x"(sums.raw), "=&x"(product)
        : "x"(weights.raw), "x"(input.raw), "x"(_mm256_abs_epi8(weights.raw)),
          "x"(_mm256_set1_epi16(1)));
    return sums;
  }

  struct Shorts : IntegerDot {
    static HWY_INLINE Ints Add(Ints sums, Ints weights, Ints input) {
      auto raw = sums.raw;
      decltype(raw) product;
      asm volatile("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
                   : "+x"(raw), "=&x"(product)
                   : "x"(weights.raw), "x"(input.raw));
      return Ints{raw};
    }
  };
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

// Prefetches the memory that will be needed next, a little in each iteration of the inner loop.
struct Prefetcher {
  // Unrolled, since the loop's own instructions cost time when a hyper-thread shares the core.
  static constexpr size_t kStepsARound = kDepthUnit;

  const std::byte* next;
  size_t bytes_per_step;

  HWY_INLINE void Round() {
    __builtin_prefetch(next, 0, 2);
    if (bytes_per_step > kCacheLine / kStepsARound) {
#pragma GCC unroll 3
      for (size_t step = 1; step < kStepsARound; ++step) {
        __builtin_prefetch(next + step * bytes_per_step, 0, 2);
      }
    }
    next += kStepsARound * bytes_per_step;
  }
};

struct NoPrefetcher {
  static constexpr size_t kStepsARound = 1;

  void Round() {}
};

// `steps` is a multiple of the prefetcher's round.
template <typename Dot, size_t kRows, size_t kVectors, typename Prefetch>
HWY_INLINE void Accumulate(const std::byte* input, size_t input_stride, const Strips& strips,
                           size_t steps, Prefetch& prefetcher,
                           typename Dot::Sums (&sums)[kRows][kVectors]) {
  Strips step = strips;
  for (; steps > 0; steps -= Prefetch::kStepsARound) {
    prefetcher.Round();
#pragma GCC unroll 4
    for (size_t i = 0; i < Prefetch::kStepsARound;
         ++i, step.first += step.step_stride, input += 4) {
      typename Dot::Sums weights[kVectors];
#pragma GCC unroll 4
      for (size_t v = 0; v < kVectors; ++v)
        weights[v] = Dot::Weights(step.From(v * kLanes, 0).first);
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

// Sets `totals` to the product of a block, in runs. `offsets` is the first run's in the first row.
template <typename Dot, size_t kRows, size_t kVectors>
HWY_INLINE void AccumulateRuns(const std::byte* input, const std::byte* offsets,
                               size_t input_stride, const std::byte* strip, size_t runs,
                               Prefetcher& prefetcher, Ints (&totals)[kRows][kVectors]) {
  ForEachRegister<kRows, kVectors>([&](size_t r, size_t v)
                                       HWY_ATTR { totals[r][v] = hn::Zero(kInt); });
  for (; runs > 0; --runs, offsets += sizeof(int32_t)) {
    Ints sums[kRows][kVectors];
    ForEachRegister<kRows, kVectors>([&](size_t r, size_t v) HWY_ATTR {
      sums[r][v] = BroadcastWord(offsets + r * input_stride);
    });
    prefetcher.Round();
    prefetcher.Round();
#pragma GCC unroll 8
    for (size_t step = 0; step < kRunInputs / 4; ++step, strip += kStepBytes, input += 4) {
      const Ints weights[] = {Dot::Weights(strip), Dot::Weights(strip + 4 * kLanes)};
#pragma GCC unroll 6
      for (size_t r = 0; r < kRows; ++r)
        Dot::Add(sums[r], weights, Dot::Input(input + r * input_stride));
    }
    ForEachRegister<kRows, kVectors>([&](size_t r, size_t v)
                                         HWY_ATTR { Dot::Widen(sums[r][v], totals[r][v]); });
  }
}

template <typename Dot>
double MultiplyInRegisters(size_t steps) {
  Ints sums[kTileRows][kTileVectors];
  // All differ, and are used in the end, or the compiler would merge or drop them.
  ForEachRegister<kTileRows, kTileVectors>([&](size_t r, size_t v) HWY_ATTR {
    sums[r][v] = hn::Set(kInt, hwy::Unpredictable1() + static_cast<int>(r * kTileVectors + v));
  });
  const Ints operand = hn::Iota(kInt, hwy::Unpredictable1());
  for (size_t step = 0; step < steps; ++step) {
    ForEachRegister<kTileRows, kTileVectors>(
        [&](size_t r, size_t v) HWY_ATTR { sums[r][v] = Dot::Add(sums[r][v], operand, operand); });
  }
  ForEachRegister<kTileRows, kTileVectors>(
      [&](size_t r, size_t v) HWY_ATTR { hwy::PreventElision(hn::GetLane(sums[r][v])); });
  return static_cast<double>(steps * kTileRows * kTileColumns * 2 * 4);
}

template <typename T>
struct Rows {
  T* first;
  size_t stride;  // In elements.

  T* operator[](size_t row) const { return first + row * stride; }
  Rows From(size_t row, size_t column) const { return {(*this)[row] + column, stride}; }
};

// Computes one register tile of input · strips, and stores it in `output` or with `add` adds it.
// For an integer Dot, the float pointers carry raw integer bits.
template <typename Dot, size_t kRows, size_t kVectors, typename Prefetch>
HWY_NOINLINE Prefetch PlainTile(Rows<const float> input, const Strips& strips, size_t steps,
                                bool add, Rows<float> output, Prefetch prefetcher) {
  const hn::DFromV<typename Dot::Sums> tag;
  typename Dot::Sums sums[kRows][kVectors];
  ForEachRegister<kRows, kVectors>([&](size_t r, size_t v) HWY_ATTR {
    sums[r][v] = add ? hn::BitCast(tag, Load(output[r] + v * kLanes)) : hn::Zero(tag);
  });
  Accumulate<Dot>(reinterpret_cast<const std::byte*>(input.first), input.stride * sizeof(float),
                  strips, steps, prefetcher, sums);
  ForEachRegister<kRows, kVectors>([&](size_t r, size_t v) HWY_ATTR {
    Store(hn::BitCast(kFloat, sums[r][v]), output[r] + v * kLanes);
  });
  return prefetcher;
}
