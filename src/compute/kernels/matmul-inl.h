// Part of kernels.cc: products with a packed Matrix.

// The accumulators of this many rows are buffered on the stack until their epilogue.
constexpr size_t kBandRows = 8 * kTileRows;
// In fp32 a band of rows is multiplied by this many bytes of weights at a time, so that they stay
// in L1. In int8 all of a tile's weights fit in L2, and stream from there.
constexpr size_t kChunkBytes = 16384;
constexpr size_t kChunkSteps = kChunkBytes / (kTileColumns * 4);

// Sets one register tile of `output` to input · matrixᵀ + bias, plus `residual` if that has rows.
// Integer sums are exact within a block and take the block's scale as they leave the registers.
template <typename Dot, size_t kRows>
HWY_NOINLINE Prefetcher Int8Tile(const Operand& input, size_t row, const Matrix& matrix,
                                 size_t column, Rows<const float> residual, Rows<float> output,
                                 Prefetcher prefetcher) {
  const size_t block_steps = input.block / 4;
  const size_t blocks = input.width >> std::countr_zero(input.block);
  Rows<const BlockScale> scales{input.scales + row * blocks, blocks};
  const std::byte* values = input.values + row * input.stride;
  Strips strips = Strips{matrix.strips, matrix.depth * kStripColumns}.From(column, 0);
  ForEachRegister<kRows, kTileColumns / kStripColumns>([&](size_t r, size_t line) HWY_ATTR {
    __builtin_prefetch(output[r] + line * kStripColumns, 0, 2);
  });

  // The fp32 totals are in memory, since the integer sums take all the registers.
  alignas(kCacheLine) static constexpr float kZeros[kTileRows * kTileColumns] = {};
  alignas(kCacheLine) float totals[kRows * kTileColumns];
  const float* before = kZeros;
  for (size_t block = 0; block < blocks; ++block, ++scales.first, before = totals) {
    Ints sums[kRows][kTileVectors];
    if constexpr (Dot::kBounds == Bounds::kRuns) {
      const std::byte* offsets =
          input.values + row * input.stride + RunOffsetPlace(input, block * input.block);
      AccumulateRuns<Dot>(values, offsets, input.stride, strips.first, input.block / kRunInputs,
                          prefetcher, sums);
    } else {
      ForEachRegister<kRows, kTileVectors>([&](size_t r, size_t v)
                                               HWY_ATTR { sums[r][v] = Dot::Start(*scales[r]); });
      Accumulate<Dot>(values, input.stride, strips, block_steps, prefetcher, sums);
    }
    values += 4 * block_steps;
    strips = strips.From(0, block_steps);
    ForEachRegister<kRows, kTileVectors>([&](size_t r, size_t v) HWY_ATTR {
      const Floats total = hn::MulAdd(hn::ConvertTo(kFloat, sums[r][v]), Splat(scales[r]->scale),
                                      Load(before + r * kTileColumns + v * kLanes));
      Store(total, totals + r * kTileColumns + v * kLanes);
    });
  }

  Floats scale[kTileVectors];
  Floats bias[kTileVectors];
  ForEachRegister<1, kTileVectors>([&](size_t /*r*/, size_t v) HWY_ATTR {
    scale[v] = Load(matrix.scales + column + v * kLanes);
    bias[v] = Load(matrix.bias + column + v * kLanes);
  });
  ForEachRegister<kRows, kTileVectors>([&](size_t r, size_t v) HWY_ATTR {
    Floats value = hn::MulAdd(Load(totals + r * kTileColumns + v * kLanes), scale[v], bias[v]);
    if (residual.first != nullptr) value = hn::Add(value, Load(residual[r] + v * kLanes));
    Store(value, output[r] + v * kLanes);
  });
  return prefetcher;
}

// Calls body(first row, row count as a constant) for tiles of nearly equal height, since a tile
// of one or two rows would wait for its loads.
template <typename Body>
HWY_INLINE void ForEachRowTile(size_t rows, const Body& body) {
  const size_t tiles = CeilDiv(rows, kTileRows);
  const size_t height = rows / tiles;
  const size_t taller = rows % tiles;
  for (size_t tile = 0, row = 0; tile < tiles; ++tile) {
    const size_t count = height + (tile < taller ? 1 : 0);
    WithConstant<kTileRows>(count, [&](auto constant) HWY_ATTR { body(row, constant); });
    row += count;
  }
}

// `residual` and `output` point at the band's first row and column.
template <typename Dot>
HWY_INLINE void Int8Band(const Product& product, const Tile& band, Rows<const float> residual,
                         Rows<float> output, Prefetcher& prefetcher) {
  if constexpr (Dot::kBounds == Bounds::kPairs) {
    if (product.matrix->short_runs)
      return Int8Band<typename Dot::Runs>(product, band, residual, output, prefetcher);
  }
  for (size_t across = 0; across < band.column_end - band.column_begin; across += kTileColumns) {
    ForEachRowTile(band.row_end - band.row_begin, [&](size_t down, auto rows) HWY_ATTR {
      prefetcher = Int8Tile<Dot, rows>(
          *product.input, band.row_begin + down, *product.matrix, band.column_begin + across,
          residual.first != nullptr ? residual.From(down, across) : residual,
          output.From(down, across), prefetcher);
    });
  }
}

HWY_NOINLINE void FloatBand(const Product& product, const Tile& band, Rows<float> sums,
                            Prefetcher& prefetcher) {
  const Matrix& matrix = *product.matrix;
  const Rows<const float> input{reinterpret_cast<const float*>(product.input->values),
                                product.input->stride / sizeof(float)};
  const size_t height = band.row_end - band.row_begin;
  for (size_t row = 0; row < height; ++row) {
    std::copy(matrix.bias + band.column_begin, matrix.bias + band.column_end, sums[row]);
  }
  for (size_t column = band.column_begin; column < band.column_end; column += kTileColumns) {
    const Strips strips = Strips{matrix.strips, matrix.strip_bytes()}.From(column, 0);
    for (size_t begin = 0; begin < matrix.depth; begin += kChunkSteps) {
      const size_t steps = std::min(kChunkSteps, matrix.depth - begin);
      ForEachRowTile(height, [&](size_t down, auto rows) HWY_ATTR {
        prefetcher = PlainTile<FloatDot, rows, kTileVectors>(
            input.From(band.row_begin + down, begin), strips.From(0, begin), steps, true,
            sums.From(down, column - band.column_begin), prefetcher);
      });
    }
  }
}

template <Activation kActivation, typename Dot>
HWY_NOINLINE void FinishBand(const Product& product, const Tile& band, Rows<float> sums) {
  const size_t width = band.column_end - band.column_begin;
  for (size_t row = band.row_begin; row < band.row_end; ++row) {
    float* sum = sums[row - band.row_begin];
    const size_t offset = row * product.matrix->columns + band.column_begin;
    const float* residual = product.residual != nullptr ? product.residual + offset : nullptr;
    float* output = product.output != nullptr ? product.output + offset : sum;
    for (size_t i = 0; i < width; i += kLanes) {
      Floats value = Load(sum + i);
      if constexpr (kActivation == Activation::kGelu) value = Gelu(value);
      if constexpr (kActivation == Activation::kTanh) value = Tanh(value);
      if constexpr (kActivation == Activation::kRelu) value = hn::ZeroIfNegative(value);
      if (residual != nullptr) value = hn::Add(value, Load(residual + i));
      Store(value, output + i);
    }
  }
  if (product.output != nullptr) return;
  for (size_t row = band.row_begin; row < band.row_end; ++row) {
    StoreRow<Dot::kBounds>({sums[row - band.row_begin], width}, *product.next, row,
                           band.column_begin);
  }
}

HWY_INLINE Prefetcher PrefetcherFor(const Matrix& matrix, const Tile& tile) {
  const size_t steps = CeilDiv(tile.row_end - tile.row_begin, kTileRows) *
                       ((tile.column_end - tile.column_begin) / kTileColumns) *
                       (matrix.strip_bytes() / kStepBytes);
  if (tile.upcoming.empty()) return {matrix.strips, 0};
  return {tile.upcoming.data(), std::min(CeilDiv(tile.upcoming.size(), steps), kCacheLine)};
}

template <typename Dot>
void MultiplyTile(const Product& product, const Tile& tile) {
  const bool int8 = product.matrix->format == WeightFormat::kRotatedBytes;
  Prefetcher prefetcher = PrefetcherFor(*product.matrix, tile);
  if (int8 && product.activation == Activation::kNone && product.output != nullptr) {
    // Straight from the registers, so that the stores' cache misses hide behind the next tile.
    const size_t stride = product.matrix->columns;
    const size_t corner = tile.row_begin * stride + tile.column_begin;
    const float* residual = product.residual != nullptr ? product.residual + corner : nullptr;
    return Int8Band<Dot>(product, tile, {residual, stride}, {product.output + corner, stride},
                         prefetcher);
  }

  alignas(kCacheLine) float buffer[kBandRows * kMaxBlock];
  const Rows<float> sums{buffer, tile.column_end - tile.column_begin};
  const size_t rows = tile.row_end - tile.row_begin;
  const size_t band_rows = RoundUp(CeilDiv(rows, CeilDiv(rows, kBandRows)), kTileRows);
  for (Tile band = tile; band.row_begin < tile.row_end; band.row_begin += band_rows) {
    band.row_end = std::min(band.row_begin + band_rows, tile.row_end);
    if (int8) {
      Int8Band<Dot>(product, band, {}, sums, prefetcher);
    } else {
      FloatBand(product, band, sums, prefetcher);
    }
    switch (product.activation) {
      case Activation::kNone:
        FinishBand<Activation::kNone, Dot>(product, band, sums);
        break;
      case Activation::kGelu:
        FinishBand<Activation::kGelu, Dot>(product, band, sums);
        break;
      case Activation::kTanh:
        FinishBand<Activation::kTanh, Dot>(product, band, sums);
        break;
      case Activation::kRelu:
        FinishBand<Activation::kRelu, Dot>(product, band, sums);
        break;
    }
  }
}

void UpdateStrip(std::span<float> strip, const float* left, const float* weights, float* right) {
  constexpr size_t kRows = 4;  // Side by side, to hide the latency.
  constexpr size_t kVectors = kStripColumns / kLanes;
  Floats factors[kVectors];
  for (size_t v = 0; v < kVectors; ++v) factors[v] = Load(right + v * kLanes);
  Floats sums[kRows][kVectors];
  ForEachRegister<kRows, kVectors>([&](size_t r, size_t v)
                                       HWY_ATTR { sums[r][v] = hn::Zero(kFloat); });
  for (size_t row = 0; row < strip.size() / kStripColumns; row += kRows) {
#pragma GCC unroll 4
    for (size_t r = 0; r < kRows; ++r) {
      const Floats scale = Splat(left[row + r]);
      const Floats weight = Splat(weights[row + r]);
#pragma GCC unroll 4
      for (size_t v = 0; v < kVectors; ++v) {
        float* at = &strip[(row + r) * kStripColumns + v * kLanes];
        const Floats value = hn::MulAdd(scale, factors[v], Load(at));
        Store(value, at);
        sums[r][v] = hn::MulAdd(weight, value, sums[r][v]);
      }
    }
  }
  for (size_t v = 0; v < kVectors; ++v) {
    Store(hn::Add(hn::Add(sums[0][v], sums[1][v]), hn::Add(sums[2][v], sums[3][v])),
          right + v * kLanes);
  }
}
