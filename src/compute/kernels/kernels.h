#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "compute/kernels/isa.h"

// The single-threaded kernels, and the memory layouts that they share. Every kernel computes a
// row from that row alone and sums in a fixed order, which is why an answer depends neither on
// its batch nor on the number of threads.
namespace xiyi::kernels {

// How a matrix's weights are stored, and so how the activations that they meet are.
enum class WeightFormat : uint64_t {
  kFloats,
  kRotatedBytes,  // What "int8" means below.
  kBlocks,        // Of 4 to 8 bits, with activations in 8. See blocks.h.
};

// Weights are stored in strips of 16 output columns. One step along a strip is one cache line:
// 16 floats, or 16 times 4 bytes. Every instruction set reads the same layout.
inline constexpr size_t kStripColumns = 16;
inline constexpr size_t kStepBytes = 64;
// The widest register tile. The columns of a matrix are a multiple of this.
inline constexpr size_t kPanelColumns = 64;
// With 4 vectors across, 24 of AVX-512's 32 registers accumulate; with 2, 12 of AVX2's 16.
inline constexpr size_t kTileRows = 6;
inline constexpr size_t kMaxBlock = 256;
// The inner loop takes this many steps a round. The depth of a matrix is a multiple of it.
inline constexpr size_t kDepthUnit = 4;

// With a matrix that has short runs, AVX2 sums the int8 products of each run of this many inputs in
// two 16-bit halves: one for the first two inputs of each step, and one for the last two. By Cauchy
// and Schwarz's inequality neither overflows, since its weights and its activations are vectors no
// longer than these. It is faster, but the levels are a little coarser.
inline constexpr size_t kRunInputs = 32;
inline constexpr int kLongestWeights = 208;
inline constexpr int kLongestActivations = INT16_MAX / kLongestWeights;

// Input i of an int8 matrix is transformed to (x - centres[i]) · gains[i] before it is quantised.
// See Balance. These gains include the Hadamard rotation's random signs.
struct BalanceView {
  const float* centres = nullptr;
  const float* gains = nullptr;

  BalanceView From(size_t input) const { return {centres + input, gains + input}; }
};

// In a matrix of blocks, each kPanelColumns columns have their own number of bits.
struct Panel {
  uint64_t offset;  // Of its strips.
  uint64_t bits;
};

// The weights of y = x·Wᵀ + bias.
//
// In int8, each `block` values of a row of x and of W are first turned by the same orthogonal
// transform (fixed signs, then Walsh-Hadamard). That leaves the product as it is, but spreads an
// outlier over its block, where it no longer sets the step for all the small values.
struct Matrix {
  WeightFormat format = WeightFormat::kFloats;
  size_t columns = 0;
  size_t depth = 0;
  size_t block = 0;                   // 64, 128 or 256 in int8.
  const std::byte* strips = nullptr;  // int8 weights are stored plus 128, as unsigned bytes.
  const float* scales = nullptr;      // int8 only: one a column.
  const float* bias = nullptr;
  BalanceView balance{};          // int8 only.
  bool short_runs = false;        // int8 only. See kRunInputs.
  const Panel* panels = nullptr;  // For blocks.

  // Not for blocks.
  size_t strip_bytes() const {
    return depth * kStripColumns * (format == WeightFormat::kRotatedBytes ? 1 : sizeof(float));
  }
};

struct BlockScale {
  float scale;
  int32_t offset;  // -128 times the block's sum, which cancels the 128 added to each weight.
};

// The input of a matmul: rows in the form that its matrix's format needs.
struct Operand {
  WeightFormat format = WeightFormat::kFloats;
  size_t width = 0;
  size_t block = 0;
  std::byte* values = nullptr;
  size_t stride = 0;             // In bytes.
  BlockScale* scales = nullptr;  // int8 only: width / block a row.
  BalanceView balance{};         // The balance of the next matrix that reads this operand.
  // As that matrix. A row's values are then followed by a word for each run, which AVX2 uses in
  // place of BlockScale::offset.
  bool short_runs = false;
};

enum class Activation { kNone, kGelu, kTanh, kRelu };

// activation(input · matrixᵀ + bias) + residual, written to `output` or else to `next`. With
// blocks there is no activation and no `next`.
struct Product {
  const Operand* input = nullptr;
  const Matrix* matrix = nullptr;
  Activation activation = Activation::kNone;
  const float* residual = nullptr;     // Optional; laid out like `output`, and may be the same.
  float* output = nullptr;             // Rows of matrix->columns.
  const Operand* next = nullptr;       // The input of the next product.
  const Product* following = nullptr;  // Optional, for prefetching: only its shape is read.
};

// Half-open. Columns are whole panels and, with Product::next, whole blocks of it.
struct Tile {
  size_t row_begin, row_end, column_begin, column_end;
  // The weights that this thread will most likely need next. Short inputs are bound by reading
  // weights from memory, so these are fetched evenly while the tile is computed.
  std::span<const std::byte> upcoming{};
};

struct Norm {
  const float* gain = nullptr;  // Null, with `bias`, for the plain normalised row.
  const float* bias = nullptr;
  float epsilon = 0;
};

struct AttentionHead;

// Widths are multiples of 16.
struct Kernels {
  // A tile of at most kMaxBlock columns.
  void (*multiply)(const Product& product, const Tile& tile);
  // Writes `values`, whole blocks or runs, to a row of `operand` from `column` on.
  void (*store)(std::span<const float> values, const Operand& operand, size_t row, size_t column);
  // The Hadamard rotation for int8, in place and not normalised: it scales a block's norm by
  // √block.
  void (*rotate)(std::span<float> values, size_t block, BalanceView balance);
  // `output` may be `row`.
  void (*layer_norm)(std::span<const float> row, const Norm& norm, float* output);
  void (*attend)(const AttentionHead& head);
  void (*widen_halves)(std::span<const uint16_t> halves, float* output);
  float (*dot)(std::span<const float> a, const float* b);
  // For packing. `strip` has rows of kStripColumns, as many as `left` and `weights` have values.
  // Adds left·rightᵀ to it, and then sets `right` to weightsᵀ·strip.
  void (*update_strip)(std::span<float> strip, const float* left, const float* weights,
                       float* right);
  // For benchmarks: int8 products with sums in 32 bits, and no memory traffic.
  // Returns how many multiplications and additions that was.
  double (*multiply_in_registers)(size_t steps);
};

// `isa` must be among SupportedIsas().
const Kernels& KernelsFor(Isa isa);

}  // namespace xiyi::kernels
