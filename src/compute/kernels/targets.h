#pragma once

// This leaves the targets AVX-512, AVX2 and the compiler's baseline, which is the portable path.
// On Arm only the baseline is left, since sdot is written in assembly.
#define HWY_DISABLED_TARGETS                                                                       \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2 | HWY_ALL_SVE | \
   HWY_NEON | HWY_NEON_BF16)
