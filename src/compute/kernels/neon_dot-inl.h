// Part of kernels.cc: the integer Dots of 64-bit Arm.
//
// They are in assembly so that a tile stays in the 32 registers: its sums take 24, and a step's
// weights 4. Their sums are exact, and so the same as on any other processor.

// For instructions that multiply by one element. A load that broadcasts would also take a turn in
// a vector unit.
HWY_INLINE Ints LoadFirstLane(const std::byte* from) {
  using Word [[gnu::may_alias]] = int32_t;
  int32x4_t raw;
  asm("ldr %s0, %1" : "=w"(raw) : "m"(*reinterpret_cast<const Word*>(from)));
  return Ints{raw};
}

struct NeonShorts : IntegerDot {
  static HWY_INLINE Ints Input(const std::byte* word) { return LoadFirstLane(word); }
  // Each column's first value goes to the lower half, and its second to the upper.
  static HWY_INLINE Ints Weights(const std::byte* step) {
    const uint8x16_t order = {0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15};
    const int8x16_t pairs = vld1q_s8(reinterpret_cast<const int8_t*>(step));
    return Ints{vreinterpretq_s32_s8(vqtbl1q_s8(pairs, order))};
  }
  static HWY_INLINE Ints Add(Ints sums, Ints weights, Ints input) {
    asm volatile("smlal %0.4s, %1.4h, %2.h[0]\n\tsmlal2 %0.4s, %1.8h, %2.h[1]"
                 : "+&w"(sums.raw)
                 : "w"(weights.raw), "x"(input.raw));
    return sums;
  }
};

// For any Arm processor. Weights are from -127 to 127, so two products add up within 16 bits.
struct NeonDot : PortableDot {
  using Shorts = NeonShorts;

  static HWY_INLINE Ints Add(Ints sums, Ints weights, Ints input) {
    int16x8_t low;
    int16x8_t high;
    asm volatile(
        "smull %1.8h, %3.8b, %4.8b\n\tsmull2 %2.8h, %3.16b, %4.16b\n\t"
        "addp %1.8h, %1.8h, %2.8h\n\tsadalp %0.4s, %1.8h"
        : "+w"(sums.raw), "=&w"(low), "=&w"(high)
        : "w"(weights.raw), "w"(input.raw));
    return sums;
  }
};

// Highway's only target with sdot also needs bf16 and i8mm, which Kunpeng 920, Graviton 2 and
// Cortex-A55 and A76 lack.
struct SdotDot : PortableDot {
  using Shorts = NeonShorts;

  static HWY_INLINE Ints Input(const std::byte* word) { return LoadFirstLane(word); }
  static HWY_INLINE Ints Add(Ints sums, Ints weights, Ints input) {
    asm volatile(".arch_extension dotprod\n\tsdot %0.4s, %1.16b, %2.4b[0]"
                 : "+w"(sums.raw)
                 : "w"(weights.raw), "w"(input.raw));
    return sums;
  }
};
