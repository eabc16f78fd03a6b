// Part of kernels.cc: products with a packed Matrix.

// The sums of this many rows wait on the stack for their epilogue.
constexpr size_t kBandRows = 8 * kTileRows;
// A band meets its weights this many bytes at a time, which then stay in the first-level cache.
constexpr size_t kChunkBytes = 16384;
constexpr size_t kChunkSteps = kChunkBytes / (kTileColumns * 4);

// Adds steps [begin, end) of one register tile to `output`. Integer sums are exact within a block
// and take the block's scale as they leave the registers.
template <typename Dot, size_t kRows>
HWY_NOINLINE Prefetcher Int8Tile(const Operand& input, size_t row, const Strips& strips,
                                 size_t begin, size_t end, Rows<float> output,
                                 Prefetcher prefetcher) {
  const size_t block_steps = input.block / 4;
  const int block_shift = std::countr_zero(input.block);
  const size_t blocks = input.width >> block_shift;
  Rows<const BlockScale> scales{input.scales + row * blocks + (begin * 4 >> block_shift), blocks};
  const std::byte* values = input.values + row * input.stride;
  for (size_t step = begin; step < end; step += block_steps, ++scales.first) {
    Ints sums[kRows][kTileVectors];
    ForEachRegister<kRows, kTileVectors>([&](size_t r, size_t v)
                                             HWY_ATTR { sums[r][v] = Dot::Start(*scales[r]); });
    Accumulate<Dot>(values + step * 4 * Dot::kParts, input.stride, strips.From(0, step),
                    block_steps, prefetcher, sums);
    ForEachRegister<kRows, kTileVectors>([&](size_t r, size_t v) HWY_ATTR {
      float* sum = output[r] + v * kLanes;
      Store(hn::MulAdd(hn::ConvertTo(kFloat, sums[r][v]), Splat(scales[r]->scale), Load(sum)), sum);
    });
  }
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

template <typename Dot>
HWY_INLINE void SumBand(const Product& product, const Tile& band, Rows<float> sums,
                        Prefetcher& prefetcher) {
  const Matrix& matrix = *product.matrix;
  const Operand& input = *product.input;
  const size_t steps = matrix.strip_bytes() / kStepBytes;
  const Rows<const float> floats{reinterpret_cast<const float*>(input.values),
                                 input.stride / sizeof(float)};
  for (size_t column = band.column_begin; column < band.column_end; column += kTileColumns) {
    const Strips strips = Strips{matrix.strips, matrix.strip_bytes()}.From(column, 0);
    for (size_t begin = 0; begin < steps; begin += kChunkSteps) {
      const size_t end = std::min(begin + kChunkSteps, steps);
      ForEachRowTile(band.row_end - band.row_begin, [&](size_t offset, auto rows) HWY_ATTR {
        const size_t row = band.row_begin + offset;
        const Rows<float> output = sums.From(offset, column - band.column_begin);
        if (matrix.precision == Precision::kInt8) {
          prefetcher = Int8Tile<Dot, rows>(input, row, strips, begin, end, output, prefetcher);
        } else {
          prefetcher = FloatTile<rows, kTileVectors>(floats.From(row, begin), strips.From(0, begin),
                                                     end - begin, true, output, prefetcher);
        }
      });
    }
  }
}

template <Activation kActivation, typename Value>
HWY_NOINLINE void FinishBand(const Product& product, const Tile& band, Rows<float> sums) {
  const Matrix& matrix = *product.matrix;
  const size_t width = band.column_end - band.column_begin;
  const float* bias = matrix.bias + band.column_begin;
  const float* scales = matrix.scales != nullptr ? matrix.scales + band.column_begin : nullptr;
  for (size_t row = band.row_begin; row < band.row_end; ++row) {
    float* sum = sums[row - band.row_begin];
    const size_t offset = row * matrix.columns + band.column_begin;
    const float* residual = product.residual != nullptr ? product.residual + offset : nullptr;
    float* output = product.output != nullptr ? product.output + offset : sum;
    for (size_t i = 0; i < width; i += kLanes) {
      Floats value = scales != nullptr ? hn::MulAdd(Load(sum + i), Load(scales + i), Load(bias + i))
                                       : hn::Add(Load(sum + i), Load(bias + i));
      if constexpr (kActivation == Activation::kGelu) value = Gelu(value);
      if constexpr (kActivation == Activation::kTanh) value = Tanh(value);
      if (residual != nullptr) value = hn::Add(value, Load(residual + i));
      Store(value, output + i);
    }
  }
  if (product.output != nullptr) return;
  for (size_t row = band.row_begin; row < band.row_end; ++row) {
    StoreRow<Value>({sums[row - band.row_begin], width}, *product.next, row, band.column_begin);
  }
}

// Short inputs are bound by reading the weights from memory, so the columns that follow this
// tile, which are most likely this thread's next, are fetched evenly while it computes.
HWY_INLINE Prefetcher PrefetcherFor(const Matrix& matrix, const Tile& tile) {
  const size_t row_tiles = CeilDiv(tile.row_end - tile.row_begin, kTileRows);
  const std::byte* next = matrix.strips + tile.column_end / kStripColumns * matrix.strip_bytes();
  return {next, std::min(CeilDiv(kTileColumns * 4, row_tiles), kCacheLine)};
}

template <typename Dot>
void MultiplyTile(const Product& product, const Tile& tile) {
  using Value = Dot::Value;
  alignas(kCacheLine) float buffer[kBandRows * kMaxBlock];
  const Rows<float> sums{buffer, tile.column_end - tile.column_begin};
  Prefetcher prefetcher = PrefetcherFor(*product.matrix, tile);

  const size_t rows = tile.row_end - tile.row_begin;
  const size_t band_rows = RoundUp(CeilDiv(rows, CeilDiv(rows, kBandRows)), kTileRows);
  for (Tile band = tile; band.row_begin < tile.row_end; band.row_begin += band_rows) {
    band.row_end = std::min(band.row_begin + band_rows, tile.row_end);
    std::fill_n(buffer, (band.row_end - band.row_begin) * sums.stride, 0.0F);
    SumBand<Dot>(product, band, sums, prefetcher);
    switch (product.activation) {
      case Activation::kNone:
        FinishBand<Activation::kNone, Value>(product, band, sums);
        break;
      case Activation::kGelu:
        FinishBand<Activation::kGelu, Value>(product, band, sums);
        break;
      case Activation::kTanh:
        FinishBand<Activation::kTanh, Value>(product, band, sums);
        break;
    }
  }
}
