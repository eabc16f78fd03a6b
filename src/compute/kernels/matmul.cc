#include "compute/kernels/matmul.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "compute/kernels/rounding.h"

namespace xiyi::kernels {
namespace {

// The input of a task stays in the second-level cache while the weights stream past.
constexpr size_t kTaskInputBytes = 320 << 10;
constexpr size_t kTasksPerThread = 3;

// How a product is cut into tasks. Threads share out columns first, so that each weight is read
// once.
class Tiling {
 public:
  Tiling(const Product& product, size_t rows, size_t threads)
      : matrix_(*product.matrix),
        rows_(rows),
        width_(std::max(kPanelColumns, product.next != nullptr ? product.next->block : 0)),
        across_(matrix_.columns / width_) {
    const size_t down = std::max(
        CeilDiv(rows * product.input->stride, kTaskInputBytes),
        std::min(CeilDiv(kTasksPerThread * threads, across_), CeilDiv(rows, 2 * kTileRows)));
    height_ = RoundUp(CeilDiv(rows, down), kTileRows);
  }

  size_t count() const { return CeilDiv(rows_, height_) * across_; }

  Tile TileOf(size_t task) const {
    const size_t row = task / across_ * height_;
    const size_t column = task % across_ * width_;
    return {row, std::min(row + height_, rows_), column, column + width_};
  }

  std::span<const std::byte> WeightsOf(size_t task) const {
    if (matrix_.format == WeightFormat::kBlocks) return {};  // Their kernel reads ahead by itself.
    const size_t bytes = width_ / kStripColumns * matrix_.strip_bytes();
    return {matrix_.strips + task % across_ * bytes, bytes};
  }

 private:
  const Matrix& matrix_;
  size_t rows_;
  size_t width_;
  size_t across_;
  size_t height_;
};

// Without random signs, the mean of a block (GELU's output has one) would gather in one
// coefficient.
Balance WithSigns(Balance balance, size_t depth) {
  balance.centres.resize(depth, 0);
  balance.gains.resize(depth, 1);
  uint32_t state = 1;
  for (float& gain : balance.gains) {
    state = state * 1664525 + 1013904223;
    if ((state >> 31) != 0) gain = -gain;
  }
  return balance;
}

std::vector<float> Padded(std::span<const float> rows, size_t from_width, size_t to_width) {
  std::vector<float> padded(rows.size() / from_width * to_width);
  for (size_t i = 0; i < rows.size(); ++i)
    padded[i / from_width * to_width + i % from_width] = rows[i];
  return padded;
}

void PackFloats(Device& device, std::span<const float> weights, PackedWeights& packed) {
  const size_t strip_bytes = packed.View(nullptr).strip_bytes();
  device.pool.ParallelFor(packed.columns / kStripColumns, [&](size_t strip, size_t /*thread*/) {
    for (size_t lane = 0; lane < kStripColumns; ++lane) {
      const float* row = &weights[(strip * kStripColumns + lane) * packed.depth];
      std::byte* to = &packed.strips[strip * strip_bytes + lane * sizeof(float)];
      for (size_t k = 0; k < packed.depth; ++k)
        std::memcpy(to + k * kStepBytes, &row[k], sizeof(float));
    }
  });
}

void PackBytes(Device& device, std::span<const float> weights, Balance balance,
               PackedWeights& packed) {
  const size_t depth = packed.depth;
  const auto rotate = [&](std::span<float> rows, BalanceView view) {
    for (size_t at = 0; at < rows.size(); at += depth) {
      device.kernels.rotate(rows.subspan(at, depth), packed.block, view);
    }
  };
  std::vector<float> samples = std::exchange(balance.samples, {});
  packed.balance = WithSigns(std::move(balance), depth);
  rotate(samples, packed.View(nullptr).balance);
  const WeightQuantizer quantizer(device.kernels, samples, depth, packed.short_runs);

  const std::vector<float> zeros(depth);
  std::vector<float> inverse_gains = packed.balance.gains;
  for (float& gain : inverse_gains) gain = 1 / gain;
  const size_t strip_size = kStripColumns * depth;
  const size_t thread_size = strip_size + quantizer.scratch_size();
  std::vector<float> scratch(device.pool.size() * thread_size);
  packed.scales.resize(packed.columns);
  device.pool.ParallelFor(packed.columns / kStripColumns, [&](size_t strip, size_t thread) {
    const std::span own(&scratch[thread * thread_size], thread_size);
    const std::span<float> rows = own.first(strip_size);
    std::ranges::copy(weights.subspan(strip * strip_size, strip_size), rows.begin());
    rotate(rows, {zeros.data(), inverse_gains.data()});
    const auto scales =
        quantizer.RoundStrip(rows, &packed.strips[strip * strip_size], own.subspan(strip_size));
    // The unnormalised rotation has scaled both the input and the weights by √block.
    std::ranges::transform(scales, &packed.scales[strip * kStripColumns],
                           [&](float scale) { return scale / static_cast<float>(packed.block); });
  });
}

}  // namespace

Operand AllocateOperand(Device& device, const Matrix& matrix, size_t rows) {
  const bool int8 = matrix.format == WeightFormat::kRotatedBytes;
  const size_t runs = matrix.depth / kRunInputs;
  size_t bytes = matrix.depth * sizeof(float);
  if (int8) bytes = matrix.depth + (matrix.short_runs ? runs * sizeof(int32_t) : 0);
  if (matrix.format == WeightFormat::kBlocks) bytes = matrix.depth + runs * sizeof(RunScale);
  // One extra cache line stops the rows of a tile from sharing cache sets.
  const size_t stride = RoundUp(bytes, kCacheLine) + kCacheLine;
  return {matrix.format,
          matrix.depth,
          matrix.block,
          device.arena.Allocate<std::byte>(rows * stride),
          stride,
          int8 ? device.arena.Allocate<BlockScale>(rows * matrix.depth / matrix.block) : nullptr,
          matrix.balance,
          matrix.short_runs};
}

void Multiply(Device& device, const Product& product, size_t rows) {
  if (rows == 0) return;
  const ThreadPool& pool = device.pool;
  const Tiling tiling(product, rows, pool.size());
  const auto upcoming = [&](size_t task, size_t thread) -> std::span<const std::byte> {
    const size_t end = pool.FirstTask(tiling.count(), thread + 1);
    const bool own = task >= pool.FirstTask(tiling.count(), thread) && task < end;
    if (own && task + 1 < end) return tiling.WeightsOf(task + 1);
    if (product.following == nullptr) return {};
    const Tiling next(*product.following, rows, pool.size());
    return next.WeightsOf(pool.FirstTask(next.count(), thread));
  };
  device.pool.ParallelFor(tiling.count(), [&](size_t task, size_t thread) {
    Tile tile = tiling.TileOf(task);
    tile.upcoming = upcoming(task, thread);
    device.kernels.multiply(product, tile);
  });
}

PackedWeights PackWeights(Device& device, std::span<const float> weights, size_t depth,
                          WeightFormat format, size_t block, Balance balance, bool short_runs) {
  const bool int8 = format == WeightFormat::kRotatedBytes;
  PackedWeights packed{format, weights.size() / depth, depth, int8 ? block : 0, {}, {},
                       {},     int8 && short_runs};
  packed.strips.resize(packed.columns / kStripColumns * packed.View(nullptr).strip_bytes());
  if (int8) {
    PackBytes(device, weights, std::move(balance), packed);
  } else {
    PackFloats(device, weights, packed);
  }
  return packed;
}

void AppendBlocks(Device& device, size_t columns, size_t bits,
                  const std::function<void(size_t, std::span<Block>)>& read,
                  PackedWeights& packed) {
  const size_t strip_bytes = StripBytes(bits, packed.depth);
  const size_t first = packed.strips.size();
  for (size_t column = 0; column < columns; column += kPanelColumns) {
    packed.panels.push_back({first + column / kStripColumns * strip_bytes, bits});
  }
  packed.columns = packed.panels.size() * kPanelColumns;
  packed.strips.resize(first + RoundUp(columns, kPanelColumns) / kStripColumns * strip_bytes);
  const size_t count = CeilDiv(packed.depth, kBlockInputs);
  std::vector<Block> scratch(device.pool.size() * count);
  device.pool.ParallelFor(CeilDiv(columns, kStripColumns), [&](size_t strip, size_t thread) {
    const std::span blocks(&scratch[thread * count], count);
    for (size_t lane = 0; lane < std::min(kStripColumns, columns - strip * kStripColumns); ++lane) {
      read(strip * kStripColumns + lane, blocks);
      WriteColumn(blocks, bits, packed.depth, lane, &packed.strips[first + strip * strip_bytes]);
    }
  });
}

std::vector<float> MultiplyOnce(Device& device, std::span<const float> input,
                                std::span<const float> weights, size_t depth,
                                std::span<const float> bias) {
  if (const size_t whole = RoundUp(depth, kDepthUnit); whole != depth) {
    return MultiplyOnce(device, Padded(input, depth, whole), Padded(weights, depth, whole), whole,
                        bias);
  }
  const PackedWeights packed = PackWeights(device, weights, depth, WeightFormat::kFloats, 0);
  const std::vector<float> zeros(packed.columns);
  const Matrix matrix = packed.View(bias.empty() ? zeros.data() : bias.data());
  const size_t rows = input.size() / depth;
  device.arena.Reset();
  const Operand operand = AllocateOperand(device, matrix, rows);
  for (size_t row = 0; row < rows; ++row) {
    device.kernels.store(input.subspan(row * depth, depth), operand, row, 0);
  }
  std::vector<float> output(rows * packed.columns);
  Multiply(device, {.input = &operand, .matrix = &matrix, .output = output.data()}, rows);
  return output;
}

}  // namespace xiyi::kernels
