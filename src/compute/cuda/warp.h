#pragma once

// A kernel is written once, for a whole warp, and compiles both for a GPU and for the host:
//
//   PerLane<T>         a value in each of the 32 lanes: a register, or an array
//   EachLane(body)     body(lane) for this thread's lane, or for all in turn
//   the rest           what lanes do together: an instruction, or its definition in plain C++
//
// Code outside EachLane must be the same in all lanes. A kernel is a struct with warps(), the type
// Shared of a warp's shared memory, and operator()(warp, shared).
#ifdef __CUDACC__
#include "compute/cuda/warp_cuda.h"
#else
#include "compute/cuda/warp_host.h"
#endif

namespace xiyi::gpu {

struct NoSharedMemory {};

// What a lane loads or stores at once.
template <typename T, int kCount>
struct alignas(sizeof(T) * kCount) Vector {
  XIYI_KERNEL T& operator[](int i) { return values[i]; }
  XIYI_KERNEL const T& operator[](int i) const { return values[i]; }

  T values[kCount];
};

template <typename T>
XIYI_KERNEL T Min(T a, T b) {
  return b < a ? b : a;
}

// Unlike fmax, it keeps a NaN in `a`, so that an overflow shows in the output.
template <typename T>
XIYI_KERNEL T Max(T a, T b) {
  return a < b ? b : a;
}

// Gives each group of kGroup neighbouring lanes the combination of their values.
template <int kGroup, typename T, typename Combine>
XIYI_KERNEL void Reduce(PerLane<T>& values, const Combine& combine) {
  XIYI_UNROLL
  for (int bit = 1; bit < kGroup; bit *= 2) {
    const PerLane<T> others = Exchange(values, bit);
    EachLane([&](int lane) { values[lane] = combine(values[lane], others[lane]); });
  }
}

template <int kGroup>
XIYI_KERNEL void Sum(PerLane<float>& values) {
  Reduce<kGroup>(values, [](float a, float b) { return a + b; });
}

}  // namespace xiyi::gpu
