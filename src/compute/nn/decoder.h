#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "compute/kernels/decoding.h"
#include "compute/kernels/matmul.h"
#include "compute/nn/sequence.h"

namespace xiyi::nn {

struct DecoderShape {
  // The size of one KV cache page, which holds kernels::kPageTokens tokens.
  size_t PageBytes() const {
    return layers * kv_heads * kernels::PagedHead::Bytes(head_width, fp16_kv_cache);
  }

  size_t layers;
  size_t width;
  size_t ffn_width;
  size_t heads;
  size_t kv_heads;  // Fewer than `heads` with grouped-query attention.
  size_t head_width;
  size_t vocabulary;
  size_t positions;
  float epsilon;
  bool fp16_kv_cache;
};

// The weights of a Llama or a dense Hunyuan, borrowed. A matrix may have spare columns.
struct Decoder {
  enum class Element { kFloat, kHalf, kBrainFloat };

  struct Layer {
    const float* attention_norm;
    kernels::Matrix qkv;  // All queries, then all keys, then all values.
    // QK-norm gains, applied to each head after RoPE, or null.
    const float* query_norm;
    const float* key_norm;
    kernels::Matrix attention_output;
    const float* ffn_norm;
    kernels::Matrix ffn_gate_up;  // The gate projection, then the up projection.
    kernels::Matrix ffn_down;
  };

  DecoderShape shape;
  // Rows are copied from the file, so the table never becomes resident.
  const MappedFile* file;
  std::string_view embeddings;
  Element embedding_element;
  // RoPE's inverse frequencies. Dimension i is paired with i + head_width / 2.
  std::span<const float> frequencies;
  std::vector<Layer> layers;
  const float* final_norm;
  kernels::Matrix head;
};

// Tokens that continue a sequence.
struct Feed {
  std::span<const int32_t> ids;
  size_t position;
  // The sequence's KV cache pages, with room for `ids`. Entries before `position` are already
  // filled, or will be by an earlier feed of the same batch.
  std::byte* const* pages;
  bool wants_logits;
};

// Runs the feeds as one batch, and fills their pages. Returns, in the device's arena, the logits
// that follow each feed which wants them. A warm call allocates nothing.
Output Decode(kernels::Device& device, const kernels::DecodingKernels& kernels,
              const Decoder& decoder, std::span<const Feed> batch);

}  // namespace xiyi::nn
