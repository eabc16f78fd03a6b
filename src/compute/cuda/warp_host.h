#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

#define XIYI_KERNEL inline
#define XIYI_UNROLL

// A warp on the host, for tests: what the instructions of warp_cuda.h do.
namespace xiyi::gpu {

inline constexpr int kLanes = 32;

// Two halves, of which the low one comes first in memory.
using HalfPair = uint32_t;

template <typename T>
using PerLane = std::array<T, kLanes>;

template <typename Body>
void EachLane(const Body& body) {
  for (int lane = 0; lane < kLanes; ++lane) body(lane);
}

// A GPU faults on an access that is not aligned.
template <typename Value>
void CheckAlignment(const void* address) {
  if (reinterpret_cast<uintptr_t>(address) % alignof(Value) != 0) __builtin_trap();
}

template <typename Value>
Value Load(const void* address) {
  CheckAlignment<Value>(address);
  Value value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <typename Value>
void Store(void* address, const Value& value) {
  CheckAlignment<Value>(address);
  std::memcpy(address, &value, sizeof value);
}

inline float Low(HalfPair pair) { return std::bit_cast<_Float16>(static_cast<uint16_t>(pair)); }
inline float High(HalfPair pair) { return Low(pair >> 16); }

inline HalfPair Pair(float low, float high) {
  return std::bit_cast<HalfPair>(
      std::array{static_cast<_Float16>(low), static_cast<_Float16>(high)});
}

// The low halves of two pairs, and their high halves.
inline HalfPair Lows(HalfPair a, HalfPair b) { return (a & 0xFFFF) | b << 16; }
inline HalfPair Highs(HalfPair a, HalfPair b) { return Lows(a >> 16, b >> 16); }

inline float Exp2(float x) { return std::exp2(x); }

// Orders the lanes' accesses to shared memory.
inline void SyncWarp() {}

// Each lane gets the value of the lane whose number differs from its own in `bit`.
template <typename T>
PerLane<T> Exchange(const PerLane<T>& values, int bit) {
  PerLane<T> others;
  EachLane([&](int lane) { others[lane] = values[lane ^ bit]; });
  return others;
}

inline int Least(const PerLane<int>& values) { return std::ranges::min(values); }

// 8 by 8 halves. Lane 4r + c has columns 2c and 2c + 1 of row r.
using Fragment = PerLane<HalfPair>;

// The tensor cores' sums += a · bᵀ, where a is 16 by 16, and b 8 by 16. The fragments of `a` are
// its upper left, lower left, upper right and lower right. Lane 4r + c has the sums of columns 2c
// and 2c + 1, first in row r and then in row r + 8.
inline void MultiplyAdd(PerLane<float> (&sums)[4], const Fragment (&a)[4], const Fragment (&b)[2]) {
  const auto widen = [](const Fragment& fragment) {
    std::array<float, 64> values{};
    for (int i = 0; i < 64; ++i) values[i] = Low(fragment[i / 2] >> (i % 2 * 16));
    return values;
  };
  for (int side = 0; side < 2; ++side) {
    const std::array left = {widen(a[2 * side]), widen(a[2 * side + 1])};
    const std::array<float, 64> right = widen(b[side]);
    for (int i = 0; i < 4; ++i) {
      EachLane([&](int lane) {
        const int column = lane % 4 * 2 + i % 2;
        for (int k = 0; k < 8; ++k) {
          sums[i][lane] += left[i / 2][lane / 4 * 8 + k] * right[column * 8 + k];
        }
      });
    }
  }
}

}  // namespace xiyi::gpu
