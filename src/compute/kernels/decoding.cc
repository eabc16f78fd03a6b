// Highway compiles this file once for each target.
#include "compute/kernels/decoding.h"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "base/arena.h"
#include "compute/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/kernels/decoding.cc"
#include <hwy/foreach_target.h>
// This must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace xiyi::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#include "compute/kernels/vector-inl.h"

using Half = hwy::float16_t;

// How many vectors hold a page's tokens, or as many dimensions.
constexpr size_t kVectors = kPageTokens / kLanes;
// How many queries are computed together, so that each key is loaded once for all.
constexpr size_t kMostQueries = 4;
constexpr float kLog2E = 1.44269504F;
constexpr float kLargestHalf = 65504;

HWY_INLINE Floats Load(const Half* from) {
  return hn::PromoteTo(kFloat, hn::LoadU(hn::Rebind<Half, FloatTag>(), from));
}

HWY_INLINE void Store(Floats values, Half* to) {
  const hn::Rebind<Half, FloatTag> halves;
  hn::StoreU(hn::DemoteTo(halves, hn::Clamp(values, Splat(-kLargestHalf), Splat(kLargestHalf))),
             halves, to);
}

HWY_INLINE Floats Exp(Floats x) {
  return Exp2(hn::Clamp(hn::Mul(x, Splat(kLog2E)), Splat(-125), Splat(125)));
}

void RmsNorm(std::span<const float> row, const float* gain, float epsilon, float* output) {
  Floats squares = hn::Zero(kFloat);
  for (size_t i = 0; i < row.size(); i += kLanes) {
    squares = hn::MulAdd(Load(&row[i]), Load(&row[i]), squares);
  }
  const float mean = hn::ReduceSum(kFloat, squares) / static_cast<float>(row.size());
  const Floats scale = Splat(1 / std::sqrt(mean + epsilon));
  for (size_t i = 0; i < row.size(); i += kLanes) {
    Store(hn::Mul(hn::Mul(Load(&row[i]), scale), Load(gain + i)), output + i);
  }
}

void SwiGlu(std::span<float> gate, const float* up) {
  for (size_t i = 0; i < gate.size(); i += kLanes) {
    const Floats x = Load(&gate[i]);
    Store(hn::Div(hn::Mul(x, Load(up + i)), hn::Add(Splat(1), Exp(hn::Neg(x)))), &gate[i]);
  }
}

template <typename Element>
HWY_INLINE Element* KeysOf(const PagedHead& head, size_t token) {
  return reinterpret_cast<Element*>(head.pages[token / kPageTokens] + head.offset);
}

template <typename Element>
HWY_INLINE Element* ValueOf(const PagedHead& head, size_t token) {
  return KeysOf<Element>(head, token) + (kPageTokens + token % kPageTokens) * head.width;
}

template <typename Element>
void WriteKvAs(const PagedHead& head, size_t token, const float* key, const float* value) {
  Element* keys = KeysOf<Element>(head, token) + token % kPageTokens;
  for (size_t i = 0; i < head.width; i += kLanes) {
    Element rounded[kLanes];
    Store(Load(key + i), rounded);
    for (size_t lane = 0; lane < kLanes; ++lane) keys[(i + lane) * kPageTokens] = rounded[lane];
    Store(Load(value + i), ValueOf<Element>(head, token) + i);
  }
}

void WriteKv(const PagedHead& head, size_t token, const float* key, const float* value) {
  head.halves ? WriteKvAs<Half>(head, token, key, value)
              : WriteKvAs<float>(head, token, key, value);
}

// sums[q] += Σ weights[q][i] · rows[i], where a row is kVectors vectors.
template <size_t kQueries, typename Element>
HWY_INLINE void AddRows(const Element* rows, size_t row_stride, size_t count, const float* weights,
                        size_t weight_stride, Floats (&sums)[kQueries][kVectors]) {
  for (size_t i = 0; i < count; ++i) {
    Floats row[kVectors];
#pragma GCC unroll 4
    for (size_t v = 0; v < kVectors; ++v) row[v] = Load(rows + i * row_stride + v * kLanes);
#pragma GCC unroll 4
    for (size_t q = 0; q < kQueries; ++q) {
      const Floats weight = Splat(weights[q * weight_stride + i]);
#pragma GCC unroll 4
      for (size_t v = 0; v < kVectors; ++v) sums[q][v] = hn::MulAdd(weight, row[v], sums[q][v]);
    }
  }
}

// Runs fill(sums) from zero, and stores a row for each query.
template <size_t kQueries, typename Fill>
HWY_INLINE void SumInto(float* output, size_t stride, const Fill& fill) {
  Floats sums[kQueries][kVectors];
#pragma GCC unroll 16
  for (size_t i = 0; i < kQueries * kVectors; ++i)
    sums[i / kVectors][i % kVectors] = hn::Zero(kFloat);
  fill(sums);
#pragma GCC unroll 16
  for (size_t i = 0; i < kQueries * kVectors; ++i) {
    Store(sums[i / kVectors][i % kVectors], output + i / kVectors * stride + i % kVectors * kLanes);
  }
}

// Softmax over the first `tokens` scores. The rest of the last page may hold anything.
void Softmax(std::span<float> scores, size_t tokens, float scale) {
  std::ranges::fill(scores.subspan(tokens), -INFINITY);
  Floats highest = Load(scores.data());
  for (size_t i = 0; i < scores.size(); i += kLanes) highest = hn::Max(highest, Load(&scores[i]));
  highest = hn::MaxOfLanes(kFloat, highest);
  Floats total = hn::Zero(kFloat);
  for (size_t i = 0; i < scores.size(); i += kLanes) {
    // The exponent is clamped at a value too small to affect the sum, which avoids denormals.
    const Floats weight =
        Exp(hn::Max(hn::Mul(hn::Sub(Load(&scores[i]), highest), Splat(scale)), Splat(-50)));
    total = hn::Add(total, weight);
    Store(weight, &scores[i]);
  }
  const Floats share = hn::Div(Splat(1), hn::SumOfLanes(kFloat, total));
  for (size_t i = 0; i < scores.size(); i += kLanes)
    Store(hn::Mul(Load(&scores[i]), share), &scores[i]);
}

template <size_t kQueries, typename Element>
HWY_NOINLINE void AttendAs(const PagedHead& head, size_t tokens, const float* queries,
                           float* scores, float* output) {
  const size_t width = head.width;
  const size_t stride = RoundUp(tokens, kPageTokens);
  for (size_t first = 0; first < tokens; first += kPageTokens) {
    // The values will be read column-wise, which the hardware prefetcher does not predict.
    const auto* values = reinterpret_cast<const char*>(ValueOf<Element>(head, first));
    for (size_t at = 0; at < kPageTokens * width * sizeof(Element); at += kCacheLine) {
      __builtin_prefetch(values + at, 0, 2);
    }
    SumInto<kQueries>(scores + first, stride, [&](auto& sums) HWY_ATTR {
      AddRows<kQueries>(KeysOf<Element>(head, first), kPageTokens, width, queries, width, sums);
    });
  }
  for (size_t q = 0; q < kQueries; ++q) {
    Softmax({scores + q * stride, stride}, tokens, 1 / std::sqrt(static_cast<float>(width)));
  }
  for (size_t column = 0; column < width; column += kVectors * kLanes) {
    SumInto<kQueries>(output + column, width, [&](auto& sums) HWY_ATTR {
      for (size_t first = 0; first < tokens; first += kPageTokens) {
        AddRows<kQueries>(ValueOf<Element>(head, first) + column, width,
                          std::min(kPageTokens, tokens - first), scores + first, stride, sums);
      }
    });
  }
}

void Attend(const PagedHead& head, size_t tokens, std::span<const float> queries, float* scratch,
            float* output) {
  for (size_t at = 0; at < queries.size(); at += kMostQueries * head.width) {
    const size_t count = std::min(kMostQueries, (queries.size() - at) / head.width);
    WithConstant<kMostQueries>(count, [&](auto constant) HWY_ATTR {
      if (head.halves)
        return AttendAs<constant, Half>(head, tokens, &queries[at], scratch, output + at);
      AttendAs<constant, float>(head, tokens, &queries[at], scratch, output + at);
    });
  }
}

constexpr DecodingKernels kDecodingKernels = {&RmsNorm, &SwiGlu, &WriteKv, &Attend};

}  // namespace
}  // namespace xiyi::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace xiyi::kernels {

const DecodingKernels& DecodingKernelsFor([[maybe_unused]] Isa isa) {
#if HWY_ARCH_X86_64
  if (isa == Isa::kAvx512Vnni) return N_AVX3::kDecodingKernels;
  if (isa != Isa::kPortable) return N_AVX2::kDecodingKernels;
#endif
  return HWY_STATIC_DISPATCH(kDecodingKernels);
}

}  // namespace xiyi::kernels
#endif
