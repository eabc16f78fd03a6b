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

  // Where the keys and the values begin among the columns of Layer::qkv.
  size_t KeyColumn() const { return RoundUp(heads * head_width, kernels::kPanelColumns); }
  size_t ValueColumn() const {
    return KeyColumn() + RoundUp(kv_heads * head_width, kernels::kPanelColumns);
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
  enum class Element { kFloat, kHalf, kBrainFloat, kBlock };

  struct Layer {
    const float* attention_norm;
    kernels::Matrix qkv;  // All queries, then all keys, then all values, each from a new panel on.
    // QK-norm gains, applied to each head after RoPE, or null.
    const float* query_norm;
    const float* key_norm;
    kernels::Matrix attention_output;
    const float* ffn_norm;
    kernels::Matrix ffn_gate_up;  // The gate projection, then the up projection.
    kernels::Matrix ffn_down;
  };

  DecoderShape shape;
  // Rows are copied from the file, so the table never becomes resident. One of blocks is the strips
  // of a matrix with a column for each token, and may be the head's.
  const MappedFile* file;
  std::string_view embeddings;
  Element embedding_element;
  size_t embedding_bits;  // Of blocks.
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
  size_t logit_rows;  // How many of the last ids need the logits that follow them.
};

// Runs the feeds as one batch, and fills their pages. Returns, in the device's arena, the logits
// that each feed wants, in order. A warm call allocates nothing.
Output Decode(kernels::Device& device, const kernels::DecodingKernels& kernels,
              const Decoder& decoder, std::span<const Feed> batch);

}  // namespace xiyi::nn
