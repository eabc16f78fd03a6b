#pragma once

#include <cuda_fp16.h>

#include <cstdint>

#define XIYI_KERNEL __device__ __forceinline__
#define XIYI_UNROLL _Pragma("unroll")

// warp_host.h says what each of these does.
namespace xiyi::gpu {

inline constexpr int kLanes = 32;
inline constexpr unsigned kAllLanes = 0xFFFFFFFF;

using HalfPair = uint32_t;

template <typename T>
struct PerLane {
  XIYI_KERNEL T& operator[](int /*lane*/) { return value; }
  XIYI_KERNEL const T& operator[](int /*lane*/) const { return value; }

  T value;
};

template <typename Body>
XIYI_KERNEL void EachLane(const Body& body) {
  body(static_cast<int>(threadIdx.x % kLanes));
}

template <typename Value>
XIYI_KERNEL Value Load(const void* address) {
  return *static_cast<const Value*>(address);
}

template <typename Value>
XIYI_KERNEL void Store(void* address, const Value& value) {
  *static_cast<Value*>(address) = value;
}

XIYI_KERNEL float Low(HalfPair pair) { return __half2float(__ushort_as_half(pair & 0xFFFF)); }
XIYI_KERNEL float High(HalfPair pair) { return __half2float(__ushort_as_half(pair >> 16)); }

XIYI_KERNEL HalfPair Pair(float low, float high) {
  const __half2_raw pair = __floats2half2_rn(low, high);
  return pair.x | static_cast<HalfPair>(pair.y) << 16;
}

XIYI_KERNEL HalfPair Lows(HalfPair a, HalfPair b) { return __byte_perm(a, b, 0x5410); }
XIYI_KERNEL HalfPair Highs(HalfPair a, HalfPair b) { return __byte_perm(a, b, 0x7632); }

XIYI_KERNEL float Exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

XIYI_KERNEL void SyncWarp() { __syncwarp(); }

template <typename T>
XIYI_KERNEL PerLane<T> Exchange(const PerLane<T>& values, int bit) {
  return {__shfl_xor_sync(kAllLanes, values.value, bit)};
}

XIYI_KERNEL int Least(PerLane<int> values) {
#if __CUDA_ARCH__ >= 800
  return __reduce_min_sync(kAllLanes, values.value);
#else
  for (int bit = 1; bit < kLanes; bit *= 2) {
    values.value = min(values.value, Exchange(values, bit).value);
  }
  return values.value;
#endif
}

using Fragment = PerLane<HalfPair>;

XIYI_KERNEL void MultiplyAdd(PerLane<float> (&sums)[4], const Fragment (&a)[4],
                             const Fragment (&b)[2]) {
#if __CUDA_ARCH__ >= 800
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0].value), "+f"(sums[1].value), "+f"(sums[2].value), "+f"(sums[3].value)
      : "r"(a[0].value), "r"(a[1].value), "r"(a[2].value), "r"(a[3].value), "r"(b[0].value),
        "r"(b[1].value));
#else
  XIYI_UNROLL
  for (int half = 0; half < 2; ++half) {
    asm volatile(
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
        "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+f"(sums[0].value), "+f"(sums[1].value), "+f"(sums[2].value), "+f"(sums[3].value)
        : "r"(a[2 * half].value), "r"(a[2 * half + 1].value), "r"(b[half].value));
  }
#endif
}

}  // namespace xiyi::gpu
