// Highway compiles this file, and the -inl.h files in it, once for each target below.
#include "compute/kernels/kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>
#include <type_traits>
#include <utility>

#include "base/arena.h"
#include "compute/kernels/attention.h"
#include "compute/kernels/blocks.h"
#include "compute/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/kernels/kernels.cc"
#include <hwy/foreach_target.h>
// The rest must follow foreach_target.h, in this order.
#include <hwy/cache_control.h>
#include <hwy/highway.h>
#include <hwy/nanobenchmark.h>

HWY_BEFORE_NAMESPACE();
namespace xiyi::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// clang-format off
#include "compute/kernels/vector-inl.h"
#include "compute/kernels/rows-inl.h"
#include "compute/kernels/dot-inl.h"
#if HWY_ARCH_ARM_A64
#include "compute/kernels/neon_dot-inl.h"
#endif
#include "compute/kernels/matmul-inl.h"
#include "compute/kernels/blocks-inl.h"
#include "compute/kernels/attention-inl.h"
// clang-format on

template <typename Dot>
void MultiplyAny(const Product& product, const Tile& tile) {
  if (product.matrix->format == WeightFormat::kBlocks) return MultiplyBlocks<Dot>(product, tile);
  MultiplyTile<Dot>(product, tile);
}

template <Bounds kBounds>
void StoreAny(std::span<const float> values, const Operand& operand, size_t row, size_t column) {
  if (operand.format == WeightFormat::kBlocks)
    return StoreRuns<kBounds>(values, operand, row, column);
  StoreRow<kBounds>(values, operand, row, column);
}

template <typename Dot>
constexpr Kernels kKernels = {
    .multiply = &MultiplyAny<Dot>,
    .store = &StoreAny<Dot::kBounds>,
    .rotate = &Rotate,
    .layer_norm = &LayerNorm,
    .attend = &Attend<typename Dot::Shorts>,
    .widen_halves = &WidenHalves,
    .dot = &DotProduct,
    .update_strip = &UpdateStrip,
    .multiply_in_registers = &MultiplyInRegisters<Dot>,
};

}  // namespace
}  // namespace xiyi::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace xiyi::kernels {

const Kernels& KernelsFor([[maybe_unused]] Isa isa) {
#if HWY_ARCH_X86_64
  if (isa == Isa::kAvx512Vnni) return N_AVX3::kKernels<N_AVX3::VnniDot>;
  if (isa == Isa::kAvxVnni) return N_AVX2::kKernels<N_AVX2::VnniDot>;
  if (isa == Isa::kAvx2) return N_AVX2::kKernels<N_AVX2::PairedDot>;
#endif
#if HWY_ARCH_ARM_A64
  if (isa == Isa::kNeonDotprod) return HWY_STATIC_DISPATCH(kKernels)<HWY_STATIC_DISPATCH(SdotDot)>;
  return HWY_STATIC_DISPATCH(kKernels)<HWY_STATIC_DISPATCH(NeonDot)>;
#else
  return HWY_STATIC_DISPATCH(kKernels)<HWY_STATIC_DISPATCH(PortableDot)>;
#endif
}

}  // namespace xiyi::kernels
#endif
