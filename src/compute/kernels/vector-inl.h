// Part of kernels.cc: vector types and elementary functions.

using FloatTag = hn::ScalableTag<float>;
using IntTag = hn::RebindToSigned<FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Ints = hn::Vec<IntTag>;

constexpr FloatTag kFloat;
constexpr IntTag kInt;
constexpr size_t kLanes = hn::MaxLanes(kFloat);

HWY_INLINE Floats Load(const float* from) { return hn::LoadU(kFloat, from); }
HWY_INLINE void Store(Floats values, float* to) { hn::StoreU(values, kFloat, to); }
HWY_INLINE Floats Splat(float value) { return hn::Set(kFloat, value); }

// `values` must fit in 32 bits. Highway has the unchecked form only on x86, where checking costs.
HWY_INLINE Ints NearestInts(Floats values) {
#if HWY_ARCH_X86_64
  return hn::NearestIntInRange(kInt, values);
#else
  return hn::NearestInt(values);
#endif
}

// Calls body(std::integral_constant<size_t, count>) for 1 <= count <= kMax.
template <size_t kMax, typename Body>
HWY_INLINE void WithConstant(size_t count, const Body& body) {
  if constexpr (kMax > 1) {
    if (count < kMax) return WithConstant<kMax - 1>(count, body);
  }
  body(std::integral_constant<size_t, kMax>());
}

// Coefficients from the constant term up.
template <typename... Rest>
HWY_INLINE Floats Polynomial(Floats x, float constant, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return Splat(constant);
  } else {
    return hn::MulAdd(Polynomial(x, rest...), x, Splat(constant));
  }
}

// 2^x for x in [-125, 127]. The polynomial is a minimax fit, with a relative error of 1e-7.
HWY_INLINE Floats Exp2(Floats x) {
  const Floats rounder = Splat(0x1.8p23F);  // Leaves the nearest integer in the low bits of a sum.
  const Floats shifted = hn::Add(x, rounder);
  const Floats fraction = hn::Sub(x, hn::Sub(shifted, rounder));
  const Floats power = Polynomial(fraction, 1.0F, 0.693146978F, 0.24022242F, 0.0555073375F,
                                  0.00967151667F, 0.00132647387F);
  const Ints exponent = hn::ShiftLeft<23>(hn::BitCast(kInt, shifted));
  return hn::BitCast(kFloat, hn::Add(hn::BitCast(kInt, power), exponent));
}

// The erf form, as max(x, 0) - |x|·Φ(-|x|). log2 Φ(-|x|) is smooth enough for a short minimax
// polynomial, so there is no division; the absolute error is 1e-7.
HWY_INLINE Floats Gelu(Floats x) {
  const Floats magnitude = hn::Min(hn::Abs(x), Splat(6.0F));
  const Floats tail = Exp2(Polynomial(magnitude, -1.0F, -1.1511338F, -0.458971018F, -0.0531561392F,
                                      0.00792236091F, -0.000722887701F, 2.79812525e-05F));
  return hn::NegMulAdd(magnitude, tail, hn::Max(x, hn::Zero(kFloat)));
}

HWY_INLINE Floats Tanh(Floats x) {
  const Floats one = Splat(1.0F);
  const Floats decay = Exp2(hn::Mul(hn::Min(hn::Abs(x), Splat(20.0F)), Splat(-2.88539008F)));
  return hn::CopySign(hn::Div(hn::Sub(one, decay), hn::Add(one, decay)), x);
}

// Row r of the square at `to` receives element r of each of `rows`, read from `offset` on.
HWY_INLINE void Transpose(const float* const* rows, size_t offset, float* to, size_t to_stride) {
  Floats square[kLanes];
#pragma GCC unroll 16
  for (size_t r = 0; r < kLanes; ++r) square[r] = Load(rows[r] + offset);
#pragma GCC unroll 4
  for (size_t round = 1; round < kLanes; round *= 2) {
    Floats mixed[kLanes];
#pragma GCC unroll 8
    for (size_t r = 0; r < kLanes / 2; ++r) {
      mixed[2 * r] = hn::InterleaveWholeLower(kFloat, square[r], square[r + kLanes / 2]);
      mixed[2 * r + 1] = hn::InterleaveWholeUpper(kFloat, square[r], square[r + kLanes / 2]);
    }
#pragma GCC unroll 16
    for (size_t r = 0; r < kLanes; ++r) square[r] = mixed[r];
  }
#pragma GCC unroll 16
  for (size_t r = 0; r < kLanes; ++r) Store(square[r], to + r * to_stride);
}
