// Part of kernels.cc: products with a matrix of blocks. blocks.h describes their layout.
//
// A run's products are summed in integers, exactly, and then take the weights' and the activations'
// scales. One row reads the codes as they are stored. Several share a block that is unpacked once.

constexpr size_t kStepsInRun = kRunInputs / 4;

template <Bounds kBounds>
void StoreRuns(std::span<const float> values, const Operand& operand, size_t row, size_t column) {
  constexpr size_t kVectors = kRunInputs / kLanes;
  std::byte* start = operand.values + row * operand.stride;
  auto* levels = reinterpret_cast<int8_t*>(start) + column;
  auto* run = reinterpret_cast<RunScale*>(start + operand.width) + column / kRunInputs;
  for (size_t at = 0; at < values.size(); at += kRunInputs, ++run) {
    // The floor keeps a run of zeros away from a division by zero and from denormal scales.
    Floats farthest = Splat(1e-20F);
    for (size_t v = 0; v < kVectors; ++v)
      farthest = MaxMagnitude(farthest, Load(&values[at + v * kLanes]));
    const float largest = hn::ReduceMax(kFloat, farthest);
    const Floats inverse = Splat(127 / largest);
    int32_t total = 0;
    for (size_t half = 0; half < 2; ++half) {
      Ints sums = hn::Zero(kInt);
      for (size_t v = 0; v < kVectors / 2; ++v) {
        const size_t i = at + half * kRunInputs / 2 + v * kLanes;
        const Ints rounded = NearestInts(hn::Mul(Load(&values[i]), inverse));
        const hn::Rebind<int8_t, IntTag> bytes;
        hn::StoreU(hn::DemoteTo(bytes, rounded), bytes, levels + i);
        sums = hn::Add(sums, rounded);
      }
      const int32_t sum = hn::ReduceSum(kInt, sums);
      total += sum;
      run->offsets[half] = -32 * sum;
      if constexpr (kBounds == Bounds::kPairs) {
        const auto is_second = hn::TestBit(hn::Iota(kInt, 0), hn::Set(kInt, 2));
        const int32_t second = hn::ReduceSum(kInt, hn::IfThenElseZero(is_second, sums));
        const std::array halves = {static_cast<int16_t>(-32 * (sum - second)),
                                   static_cast<int16_t>(-32 * second)};
        run->offsets[half] = std::bit_cast<int32_t>(halves);
      }
    }
    run->scale = largest / 127;
    run->sum = run->scale * static_cast<float>(total);
  }
}

// A block of a register tile's columns, read where it is stored.
template <typename Dot, size_t kBits>
class StoredBlock {
 public:
  StoredBlock(const std::byte* strip, size_t strip_bytes, size_t lane)
      : strip_(strip), strip_bytes_(strip_bytes), lane_(kTileColumns < kStripColumns ? lane : 0) {}

  // The weights are read from memory once, in order, and far enough ahead to hide its latency.
  HWY_INLINE void Prefetch(size_t run) const {
    constexpr size_t kAhead = 2048;
    constexpr size_t kStrips = CeilDiv(kTileColumns, kStripColumns);
    constexpr size_t kRunBytes = StripBytes(kBits, kBlockInputs) / kBlockRuns;
#pragma GCC unroll 4
    for (size_t strip = 0; strip < kStrips; ++strip) {
      // Strips that are read side by side end together, and the next ones follow them all.
      const size_t ahead = kStrips > 1 ? kStrips * strip_bytes_ : kAhead;
#pragma GCC unroll 9
      for (size_t at = 0; at < kRunBytes; at += kCacheLine) {
        __builtin_prefetch(strip_ + strip * strip_bytes_ + ahead + run * kRunBytes + at, 0, 2);
      }
    }
  }

  HWY_INLINE Ints Codes(size_t run, size_t step, size_t v) const {
    const std::byte* lines = At(v, CodesOffset(kBits) + run * kBits * kStepBytes, 4);
    // Moves `count` bits of each byte of a line from `from` to `to`.
    const auto field = [&](size_t line, int from, int count, int to) HWY_ATTR {
      Ints bits = IntegerDot::Weights(lines + line * kStepBytes);
      if (from > to) bits = hn::ShiftRightSame(bits, from - to);
      if (from < to) bits = hn::ShiftLeftSame(bits, to - from);
      return hn::And(bits, hn::Set(kInt, (((1 << count) - 1) << to) * 0x01010101));
    };
    if constexpr (kBits == 8) {
      // AVX2 takes them signed.
      using Reader = std::conditional_t<Dot::kBounds == Bounds::kPairs, PortableDot, Dot>;
      return Reader::Weights(lines + step * kStepBytes);
    } else if constexpr (kBits == 6) {
      const size_t first = step / 4 * 3;
      if (step % 4 < 3) return field(first + step % 4, 0, 6, 0);
      return hn::Or3(field(first, 6, 2, 0), field(first + 1, 6, 2, 2), field(first + 2, 6, 2, 4));
    } else {
      const Ints low = field(step / 2, step % 2 == 0 ? 0 : 4, 4, 0);
      return kBits == 4 ? low : hn::Or(low, field(4, static_cast<int>(step), 1, 4));
    }
  }

  // A group is a run, or in 6 bits half of one.
  HWY_INLINE Floats Scale(size_t group, size_t v) const {
    if constexpr (kBits == 8) return Unit(group, v);
    return hn::Mul(Unit(0, v), SmallScale(group, v));
  }

  HWY_INLINE Floats Least(size_t run, size_t v) const {
    return hn::Mul(Unit(1, v), SmallScale(kBlockRuns + run, v));
  }

 private:
  HWY_INLINE const std::byte* At(size_t v, size_t offset, size_t element) const {
    const size_t column = v * kLanes;
    return strip_ + column / kStripColumns * strip_bytes_ + offset +
           (lane_ + column % kStripColumns) * element;
  }

  HWY_INLINE Floats Unit(size_t row, size_t v) const {
    const auto* from = reinterpret_cast<const uint16_t*>(At(v, row * kUnitRowBytes, 2));
    const auto bits = hn::LoadU(hn::Rebind<uint16_t, FloatTag>(), from);
    return hn::PromoteTo(kFloat, hn::BitCast(hn::Rebind<hwy::float16_t, FloatTag>(), bits));
  }

  HWY_INLINE Floats SmallScale(size_t row, size_t v) const {
    const auto* from =
        reinterpret_cast<const int8_t*>(At(v, kScalesOffset + row * kStripColumns, 1));
    return hn::ConvertTo(kFloat,
                         hn::PromoteTo(kInt, hn::LoadU(hn::Rebind<int8_t, IntTag>(), from)));
  }

  const std::byte* strip_;
  size_t strip_bytes_;
  size_t lane_;
};

// The same with a byte for each code, and scales as floats.
class UnpackedBlock {
 public:
  template <typename Dot, size_t kBits>
  HWY_NOINLINE void Unpack(const StoredBlock<Dot, kBits> stored, size_t runs) {
    constexpr size_t kGroups = kBits == 6 ? 2 : 1;
    for (size_t run = 0; run < runs; ++run) {
      stored.Prefetch(run);
#pragma GCC unroll 4
      for (size_t v = 0; v < kTileVectors; ++v) {
#pragma GCC unroll 8
        for (size_t step = 0; step < kStepsInRun; ++step)
          codes_[run][step][v] = stored.Codes(run, step, v);
        for (size_t group = run * kGroups; group < (run + 1) * kGroups; ++group) {
          scales_[group][v] = stored.Scale(group, v);
        }
        if constexpr (kBits < 6) scales_[kBlockRuns + run][v] = stored.Least(run, v);
      }
    }
  }

  HWY_INLINE void Prefetch(size_t /*run*/) const {}
  HWY_INLINE Ints Codes(size_t run, size_t step, size_t v) const { return codes_[run][step][v]; }
  HWY_INLINE Floats Scale(size_t group, size_t v) const { return scales_[group][v]; }
  HWY_INLINE Floats Least(size_t run, size_t v) const { return scales_[kBlockRuns + run][v]; }

 private:
  Ints codes_[kBlockRuns][kStepsInRun][kTileVectors];
  Floats scales_[2 * kBlockRuns][kTileVectors];
};

// Adds the product of a block and kRows rows to `totals`. `levels` and `scales` are the first
// row's.
template <typename Dot, size_t kBits, size_t kRows, typename Source>
HWY_INLINE void AddBlock(const Source& block, size_t runs, const std::byte* levels,
                         const RunScale* scales, size_t stride, float* HWY_RESTRICT totals) {
  constexpr bool kAvx2 = Dot::kBounds == Bounds::kPairs;
  // AVX2 sums in 16 bits, which hold eight steps of 4 bits, or four of 5 or of 6 less their centre.
  constexpr bool kShorts = kAvx2 && kBits < 8;
  constexpr size_t kSteps = kBits == 6 || (kShorts && kBits == 5) ? kStepsInRun / 2 : kStepsInRun;
  const auto scale_of = [&](size_t r, size_t run) -> const RunScale& {
    return reinterpret_cast<const RunScale*>(reinterpret_cast<const std::byte*>(scales) +
                                             r * stride)[run];
  };
  for (size_t run = 0; run < runs; ++run) {
    block.Prefetch(run);
#pragma GCC unroll 2
    for (size_t part = 0; part < kStepsInRun / kSteps; ++part) {
      Ints sums[kRows][kTileVectors];
      ForEachRegister<kRows, kTileVectors>([&](size_t r, size_t v) HWY_ATTR {
        const std::array<int32_t, 2>& offsets = scale_of(r, run).offsets;
        sums[r][v] = hn::Set(kInt, kBits == 6 ? offsets[part] : 0);
        if constexpr (kBits == 8 && !kAvx2)
          sums[r][v] = Dot::Start({0, 4 * (offsets[0] + offsets[1])});
      });
#pragma GCC unroll 8
      for (size_t step = part * kSteps; step < (part + 1) * kSteps; ++step) {
        Ints codes[kTileVectors];
        ForEachRegister<1, kTileVectors>([&](size_t /*r*/, size_t v)
                                             HWY_ATTR { codes[v] = block.Codes(run, step, v); });
#pragma GCC unroll 6
        for (size_t r = 0; r < kRows; ++r) {
          const Ints input = Dot::Input(levels + r * stride + run * kRunInputs + step * 4);
          if constexpr (kShorts) {
            Dot::Runs::Add(sums[r], codes, input);
          } else {
            ForEachRegister<1, kTileVectors>([&](size_t /*r*/, size_t v) HWY_ATTR {
              if constexpr (kAvx2) {
                sums[r][v] = Dot::AddSigned(sums[r][v], codes[v], input);
              } else {
                sums[r][v] = Dot::Add(sums[r][v], codes[v], input);
              }
            });
          }
        }
      }
      ForEachRegister<kRows, kTileVectors>([&](size_t r, size_t v) HWY_ATTR {
        if constexpr (kShorts) sums[r][v] = Dot::Runs::Widened(sums[r][v]);
        const Floats sum =
            hn::Mul(hn::ConvertTo(kFloat, sums[r][v]), Splat(scale_of(r, run).scale));
        float* total = totals + r * kTileColumns + v * kLanes;
        Store(hn::MulAdd(sum, block.Scale(kBits == 6 ? 2 * run + part : run, v), Load(total)),
              total);
      });
    }
  }
  if constexpr (kBits < 6) {
    Floats sums[kRows][kTileVectors];
    ForEachRegister<kRows, kTileVectors>([&](size_t r, size_t v)
                                             HWY_ATTR { sums[r][v] = hn::Zero(kFloat); });
    for (size_t run = 0; run < runs; ++run) {
      ForEachRegister<kRows, kTileVectors>([&](size_t r, size_t v) HWY_ATTR {
        sums[r][v] = hn::MulAdd(block.Least(run, v), Splat(scale_of(r, run).sum), sums[r][v]);
      });
    }
    ForEachRegister<kRows, kTileVectors>([&](size_t r, size_t v) HWY_ATTR {
      float* total = totals + r * kTileColumns + v * kLanes;
      Store(hn::Sub(Load(total), sums[r][v]), total);
    });
  }
}

template <typename Dot, size_t kBits, size_t kRows>
HWY_NOINLINE void AddUnpackedBlock(const UnpackedBlock& block, size_t runs, const std::byte* levels,
                                   const RunScale* scales, size_t stride, float* totals) {
  AddBlock<Dot, kBits, kRows>(block, runs, levels, scales, stride, totals);
}

// Sets `totals` to the product of some rows and the kTileColumns columns from `lane` of `strip` on.
template <typename Dot, size_t kBits>
HWY_NOINLINE void MultiplyStrips(const Operand& input, size_t first_row, size_t rows,
                                 const std::byte* strip, size_t lane, float* totals) {
  // AVX2's signed product takes more registers.
  constexpr size_t kMostRows = Dot::kBounds == Bounds::kPairs && kBits == 8 ? 4 : kTileRows;
  std::fill_n(totals, rows * kTileColumns, 0.0F);
  const size_t strip_bytes = StripBytes(kBits, input.width);
  const size_t tiles = CeilDiv(rows, kMostRows);
  UnpackedBlock unpacked;
  for (size_t at = 0; at < input.width; at += kBlockInputs) {
    const StoredBlock<Dot, kBits> stored(strip + StripBytes(kBits, at), strip_bytes, lane);
    const size_t runs = std::min(kBlockRuns, (input.width - at) / kRunInputs);
    const auto add = [&](size_t row, const auto& multiply) HWY_ATTR {
      const std::byte* start = input.values + (first_row + row) * input.stride;
      multiply(runs, start + at,
               reinterpret_cast<const RunScale*>(start + input.width) + at / kRunInputs,
               input.stride, totals + row * kTileColumns);
    };
    if (rows == 1) {
      add(0, [&](auto... where) HWY_ATTR { AddBlock<Dot, kBits, 1>(stored, where...); });
      continue;
    }
    unpacked.Unpack(stored, runs);
    for (size_t row = 0, left = tiles; left > 0; --left) {
      const size_t count = CeilDiv(rows - row, left);
      WithConstant<kMostRows - 1>(count - 1, [&](auto more) HWY_ATTR {
        add(row, [&](auto... where)
                     HWY_ATTR { AddUnpackedBlock<Dot, kBits, more + 1>(unpacked, where...); });
      });
      row += count;
    }
  }
}

// The product has no activation, and is written to `output`.
template <typename Dot>
void MultiplyBlocks(const Product& product, const Tile& tile) {
  constexpr size_t kMostRows = 16 * kTileRows;
  const Matrix& matrix = *product.matrix;
  alignas(kCacheLine) float totals[kMostRows * kTileColumns];
  for (size_t row = tile.row_begin, rows = 0; row < tile.row_end; row += rows) {
    rows = CeilDiv(tile.row_end - row, CeilDiv(tile.row_end - row, kMostRows));
    for (size_t column = tile.column_begin; column < tile.column_end; column += kTileColumns) {
      const Panel& panel = matrix.panels[column / kPanelColumns];
      const std::byte* strip =
          matrix.strips + panel.offset +
          column % kPanelColumns / kStripColumns * StripBytes(panel.bits, matrix.depth);
      const auto multiply = panel.bits == 4   ? &MultiplyStrips<Dot, 4>
                            : panel.bits == 5 ? &MultiplyStrips<Dot, 5>
                            : panel.bits == 6 ? &MultiplyStrips<Dot, 6>
                                              : &MultiplyStrips<Dot, 8>;
      multiply(*product.input, row, rows, strip, column % kStripColumns, totals);
      for (size_t r = 0; r < rows; ++r) {
        const size_t at = (row + r) * matrix.columns + column;
        for (size_t i = 0; i < kTileColumns; i += kLanes) {
          Floats value =
              hn::Add(Load(totals + r * kTileColumns + i), Load(matrix.bias + column + i));
          if (product.residual != nullptr) value = hn::Add(value, Load(product.residual + at + i));
          Store(value, product.output + at + i);
        }
      }
    }
  }
}
