#pragma once

#include <cstddef>
#include <span>

#include "compute/kernels/isa.h"

// A decoder's kernels other than matmul. Each token is computed by itself, in a fixed order, so its
// results are the same in any batch and however its prompt was chunked.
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
  bool halves;  // fp16 if true, and otherwise fp32.
};

// Widths are multiples of 16.
struct DecodingKernels {
  // `output` may be `row`.
  void (*rms_norm)(std::span<const float> row, const float* gain, float epsilon, float* output);
  // gate = silu(gate) · up
  void (*swiglu)(std::span<float> gate, const float* up);
  // Stores one token's key and value in the KV cache.
  void (*write_kv)(const PagedHead& head, size_t token, const float* key, const float* value);
  // Attention of the contiguous `queries` over the first `tokens` cached tokens. `scratch` holds,
  // for each query, one float for each token of the pages.
  void (*attend)(const PagedHead& head, size_t tokens, std::span<const float> queries,
                 float* scratch, float* output);
};

// `isa` must be among SupportedIsas().
const DecodingKernels& DecodingKernelsFor(Isa isa);

}  // namespace xiyi::kernels
