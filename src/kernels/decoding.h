#pragma once

#include <cstddef>
#include <span>

#include "kernels/isa.h"

// What a decoder needs beside the products. Each token is computed by itself, in a fixed order, so
// its results are the same in any batch and however its prompt was cut into pieces.
namespace xiyi::kernels {

inline constexpr size_t kPageTokens = 16;

// One head's keys and values, in every page of a sequence. In each page the keys come first, with
// a row of kPageTokens for each dimension, and then the values, with a row for each token.
struct PagedHead {
  static size_t Bytes(size_t width, bool halves) {
    return 2 * kPageTokens * width * (halves ? 2 : sizeof(float));
  }

  std::byte* const* pages;
  size_t offset;  // In bytes, within a page.
  size_t width;
  bool halves;  // Or floats.
};

// Widths are multiples of 16.
struct DecodingKernels {
  // `output` may be `row`.
  void (*rms_norm)(std::span<const float> row, const float* gain, float epsilon, float* output);
  // gate = silu(gate) · up
  void (*swiglu)(std::span<float> gate, const float* up);
  void (*write_kv)(const PagedHead& head, size_t token, const float* key, const float* value);
  // Of the queries, which lie end to end, over the first `tokens` tokens. `scratch` holds as many
  // floats for each query as their pages hold tokens.
  void (*attend)(const PagedHead& head, size_t tokens, std::span<const float> queries,
                 float* scratch, float* output);
};

// `isa` must be among SupportedIsas().
const DecodingKernels& DecodingKernelsFor(Isa isa);

}  // namespace xiyi::kernels
