// Part of kernels.cc: products with a matrix of blocks. blocks.h describes their layout.
//
// A run's products are summed in integers, exactly, and then take the weights' and the activations'
// scales. One or two rows read the codes as they are stored. More share a block that is unpacked
// once.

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

  // Of a group, which is a run, or in 6 bits half of one. Below 8 bits it lacks the block's unit,
  // and for AVX2 it is an integer, in both halves of each word.
  HWY_INLINE Floats Scale(size_t group, size_t v) const {
    if constexpr (kBits == 8) return Unit(group, v);
    const Ints scale = SmallScale(group, v);
    if constexpr (Dot::kBounds == Bounds::kPairs) {
      return hn::BitCast(kFloat,
                         hn::DupEven(hn::BitCast(hn::Repartition<int16_t, IntTag>(), scale)));
    }
    return hn::ConvertTo(kFloat, scale);
  }

  HWY_INLINE Floats BlockUnit(size_t v) const { return Unit(0, v); }

  HWY_INLINE Floats Least(size_t run, size_t v) const {
    return hn::Mul(Unit(1, v), hn::ConvertTo(kFloat, SmallScale(kBlockRuns + run, v)));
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

  HWY_INLINE Ints SmallScale(size_t row, size_t v) const {
    const auto* from =
        reinterpret_cast<const int8_t*>(At(v, kScalesOffset + row * kStripColumns, 1));
    return hn::PromoteTo(kInt, hn::LoadU(hn::Rebind<int8_t, IntTag>(), from));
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
    for (size_t v = 0; v < kTileVectors; ++v) units_[v] = stored.BlockUnit(v);
    for (size_t run = 0; run < runs; ++run) {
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

  HWY_INLINE Ints Codes(size_t run, size_t step, size_t v) const { return codes_[run][step][v]; }
  HWY_INLINE Floats Scale(size_t group, size_t v) const { return scales_[group][v]; }
  HWY_INLINE Floats BlockUnit(size_t v) const { return units_[v]; }
  HWY_INLINE Floats Least(size_t run, size_t v) const { return scales_[kBlockRuns + run][v]; }

 private:
  Ints codes_[kBlockRuns][kStepsInRun][kTileVectors];
  Floats scales_[2 * kBlockRuns][kTileVectors];
  Floats units_[kTileVectors];
};

constexpr size_t kTileStrips = CeilDiv(kTileColumns, kStripColumns);
template <size_t kBits>
constexpr size_t kPrefetches = kTileStrips * (kBits + 1);  // In each run.

// Where a block's product with some rows is made, and what to prefetch in each of its runs.
struct BlockRows {
  size_t runs;
  const std::byte* levels;  // This and the next are the first row's.
  const RunScale* scales;
  size_t stride;
  float* totals;
  const std::byte* upcoming;
  size_t upcoming_step;
};

// Adds the product of a block and kRows rows to their totals.
template <typename Dot, size_t kBits, size_t kRows, typename Source>
HWY_INLINE void AddBlock(const Source& block, const BlockRows& where) {
  const size_t runs = where.runs;
  const size_t stride = where.stride;
  const std::byte* levels = where.levels;
  const RunScale* scales = where.scales;
  const std::byte* upcoming = where.upcoming;
  float* totals = where.totals;
  constexpr bool kAvx2 = Dot::kBounds == Bounds::kPairs;
  // AVX2 sums in 16 bits, which hold eight steps of 4 bits, or four of 5 or of 6 less their centre.
  constexpr bool kShorts = kAvx2 && kBits < 8;
  constexpr size_t kSteps = kBits == 6 || (kShorts && kBits == 5) ? kStepsInRun / 2 : kStepsInRun;
  const auto scale_of = [&](size_t r, size_t run) -> const RunScale& {
    return reinterpret_cast<const RunScale*>(reinterpret_cast<const std::byte*>(scales) +
                                             r * stride)[run];
  };
  // In the block's unit. They are in memory, since the integer sums take all the registers.
  alignas(kCacheLine) static constexpr float kZeros[kRows * kTileColumns] = {};
  alignas(kCacheLine) float own[kRows * kTileColumns];
  float* after = kBits == 8 ? totals : own;
  const float* before = kBits == 8 ? totals : kZeros;
  for (size_t run = 0; run < runs; ++run) {
#pragma GCC unroll 36
    for (size_t i = 0; i < kPrefetches<kBits>; ++i, upcoming += where.upcoming_step)
      __builtin_prefetch(upcoming, 0, 2);
#pragma GCC unroll 2
    for (size_t part = 0; part < kStepsInRun / kSteps; ++part, before = after) {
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
            if (kBits != 6 && step == part * kSteps) {
              Dot::Runs::Set(sums[r], codes, input);
            } else {
              Dot::Runs::Add(sums[r], codes, input);
            }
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
#pragma GCC unroll 6
      for (size_t r = 0; r < kRows; ++r) {
        const Floats input_scale = Splat(scale_of(r, run).scale);
        ForEachRegister<1, kTileVectors>([&](size_t /*r*/, size_t v) HWY_ATTR {
          const Floats scale = block.Scale(kBits == 6 ? 2 * run + part : run, v);
          Floats sum;
          if constexpr (kShorts) {
            sum = hn::ConvertTo(kFloat, Dot::Runs::Times(sums[r][v], hn::BitCast(kInt, scale)));
          } else {
            sum = hn::Mul(hn::ConvertTo(kFloat, sums[r][v]), scale);
          }
          const size_t at = r * kTileColumns + v * kLanes;
          Store(hn::MulAdd(sum, input_scale, Load(before + at)), after + at);
        });
      }
      // Or the compiler keeps these in registers for the next part, and spills its sums.
      if constexpr (kRows > 2) asm volatile("" : "+r"(after));
    }
  }
  if (kBits == 8) return;
#pragma GCC unroll 4
  for (size_t v = 0; v < kTileVectors; ++v) {
    Floats sums[kRows];
    const Floats unit = block.BlockUnit(v);
    const auto at = [&](size_t r) { return r * kTileColumns + v * kLanes; };
    ForEachRegister<kRows, 1>([&](size_t r, size_t /*v*/) HWY_ATTR {
      sums[r] = hn::MulAdd(Load(before + at(r)), unit, Load(totals + at(r)));
    });
    for (size_t run = 0; kBits < 6 && run < runs; ++run) {
      const Floats least = block.Least(run, v);
      ForEachRegister<kRows, 1>([&](size_t r, size_t /*v*/) HWY_ATTR {
        sums[r] = hn::NegMulAdd(least, Splat(scale_of(r, run).sum), sums[r]);
      });
    }
    ForEachRegister<kRows, 1>([&](size_t r, size_t /*v*/)
                                  HWY_ATTR { Store(sums[r], totals + at(r)); });
  }
}

template <typename Dot, size_t kBits, size_t kRows>
HWY_NOINLINE void AddUnpackedBlock(const UnpackedBlock& block, const BlockRows& where) {
  AddBlock<Dot, kBits, kRows>(block, where);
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
  const size_t height = rows / tiles;
  const size_t taller = rows % tiles;
  // The weights are read from memory once, and fetched evenly while earlier ones are multiplied.
  // Strips that are read side by side are followed in memory by the next ones.
  constexpr size_t kBlockBytes = StripBytes(kBits, kBlockInputs);
  const std::byte* upcoming =
      strip + (kTileStrips > 1 ? kTileStrips * strip_bytes : 2 * kBlockBytes);
  const size_t upcoming_step =
      CeilDiv(kTileStrips * kBlockBytes, kBlockRuns * kPrefetches<kBits> * tiles);
  UnpackedBlock unpacked;
  for (size_t at = 0; at < input.width; at += kBlockInputs) {
    const StoredBlock<Dot, kBits> stored(strip + StripBytes(kBits, at), strip_bytes, lane);
    const size_t runs = std::min(kBlockRuns, (input.width - at) / kRunInputs);
    const auto rows_from = [&](size_t row) {
      const std::byte* start = input.values + (first_row + row) * input.stride;
      const auto* scales = reinterpret_cast<const RunScale*>(start + input.width) + at / kRunInputs;
      return BlockRows{
          runs,
          start + at,
          scales,
          input.stride,
          totals + row * kTileColumns,
          std::exchange(upcoming, upcoming + runs * kPrefetches<kBits> * upcoming_step),
          upcoming_step};
    };
    if (rows == 1) {
      AddBlock<Dot, kBits, 1>(stored, rows_from(0));
    } else if (rows == 2) {
      AddBlock<Dot, kBits, 2>(stored, rows_from(0));
    } else {
      unpacked.Unpack(stored, runs);
      for (size_t row = 0, tile = 0; tile < tiles; ++tile) {
        const size_t count = height + (tile < taller ? 1 : 0);
        WithConstant<kMostRows - 1>(count - 1, [&](auto more) HWY_ATTR {
          AddUnpackedBlock<Dot, kBits, more + 1>(unpacked, rows_from(row));
        });
        row += count;
      }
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
