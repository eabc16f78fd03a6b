#pragma once

#include <functional>
#include <span>
#include <vector>

#include "base/arena.h"
#include "base/thread_pool.h"
#include "compute/kernels/blocks.h"
#include "compute/kernels/kernels.h"

namespace xiyi::kernels {

// One CPU worker's kernels, threads and scratch memory.
struct Device {
  Device(Isa isa, size_t threads, std::span<const Core> cores = {})
      : kernels(KernelsFor(isa)), pool(threads, cores) {}

  const Kernels& kernels;
  ThreadPool pool;
  Arena arena;
};

// Room in the device's arena for `rows` rows of input to `matrix`.
Operand AllocateOperand(Device& device, const Matrix& matrix, size_t rows);

// Computes `rows` rows of a product on all of the device's threads.
void Multiply(Device& device, const Product& product, size_t rows);

// Reduces the quantisation error of an int8 product, much as SmoothQuant does. Input i becomes (x -
// centres[i]) · gains[i], and its weights are divided by that gain. Empty means no change.
struct Balance {
  std::vector<float> centres;
  std::vector<float> gains;
  std::vector<float> samples{};  // Calibration rows, not yet balanced, for a WeightQuantizer.
};

// Weights in the layout of a Matrix.
struct PackedWeights {
  WeightFormat format;
  size_t columns;
  size_t depth;
  size_t block;
  std::vector<std::byte> strips;
  std::vector<float> scales;
  Balance balance;  // With the rotation's signs, and without samples.
  bool short_runs = false;
  std::vector<Panel> panels{};

  Matrix View(const float* bias) const {
    return {format,        columns,       depth, block,
            strips.data(), scales.data(), bias,  {balance.centres.data(), balance.gains.data()},
            short_runs,    panels.data()};
  }
};

// Packs row-major [columns, depth] weights as floats or rotated bytes. In int8 `block` divides
// `depth`, and the bias must make up for the centres: add weights · centres to it. fp32 takes
// neither block nor balance.
PackedWeights PackWeights(Device& device, std::span<const float> weights, size_t depth,
                          WeightFormat format, size_t block, Balance balance = {},
                          bool short_runs = false);

// Adds `columns` columns of `bits` bits to a matrix of blocks, and then zeros to fill its last
// panel. read(column, blocks) sets a column's blocks. It is called on all of the device's threads,
// and must not throw.
void AppendBlocks(Device& device, size_t columns, size_t bits,
                  const std::function<void(size_t column, std::span<Block> blocks)>& read,
                  PackedWeights& packed);

// input · weightsᵀ + bias in fp32, at any depth, for work at load time. An empty bias is zero.
// Resets the arena.
std::vector<float> MultiplyOnce(Device& device, std::span<const float> input,
                                std::span<const float> weights, size_t depth,
                                std::span<const float> bias = {});

}  // namespace xiyi::kernels
