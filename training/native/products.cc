// The engine's int8 product, for the trainer's frozen matrices. It is private to
// xiyi_training/products.py, which checks the shapes. A failure returns null or false.
#include <memory>

#include "compute/kernels/matmul.h"
#include "xiyi/export.h"

namespace {

using namespace xiyi::kernels;

struct Weights {
  PackedWeights packed;
  std::vector<float> bias;
};

// The trainer's threads each work on a batch of their own.
Device& ThisThreadsDevice(size_t threads) {
  thread_local std::unique_ptr<Device> device;
  if (!device || device->pool.size() != threads) {
    device = std::make_unique<Device>(ChooseIsa(), threads);
  }
  return *device;
}

}  // namespace

extern "C" {

// `weights` is [columns, depth]; both are multiples of 64.
XIYI_API Weights* XiyiPack(const float* weights, const float* bias, size_t columns, size_t depth,
                           size_t threads) try {
  return new Weights{
      PackWeights(ThisThreadsDevice(threads), {weights, columns * depth}, depth,
                  xiyi::kernels::WeightFormat::kRotatedBytes, depth % 128 == 0 ? 128 : 64),
      {bias, bias + columns}};
} catch (const std::exception&) {
  return nullptr;
}

XIYI_API void XiyiRelease(Weights* weights) { delete weights; }

// output = input · weightsᵀ + bias
XIYI_API bool XiyiMultiply(const Weights* weights, const float* input, size_t rows, float* output,
                           size_t threads) try {
  Device& device = ThisThreadsDevice(threads);
  const Matrix matrix = weights->packed.View(weights->bias.data());
  device.arena.Reset();
  const Operand operand = AllocateOperand(device, matrix, rows);
  device.pool.ParallelFor(rows, [&](size_t row, size_t /*thread*/) {
    device.kernels.store({input + row * matrix.depth, matrix.depth}, operand, row, 0);
  });
  Multiply(device, {.input = &operand, .matrix = &matrix, .output = output}, rows);
  return true;
} catch (const std::exception&) {
  return false;
}
}
