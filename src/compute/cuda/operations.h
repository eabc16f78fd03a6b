#pragma once

#include <cstdint>
#include <variant>

#include "compute/kernels/kernels.h"

// What a card can compute. All addresses are in its memory, and rows lie end to end. Each
// operation computes a row from its own sequence alone, and sums in a fixed order.
namespace xiyi::gpu {

using kernels::Activation;
using kernels::Norm;

// The bits of an IEEE half.
using Half = uint16_t;

// Attention works on tiles of this many queries and keys.
inline constexpr int kTile = 16;
// Products compute whole groups of this many rows, so their buffers must have room for them.
inline constexpr int kRowGroup = 64;
// Of a row that is normalised.
inline constexpr int kGreatestWidth = 4096;

struct Token {
  int32_t id;
  int32_t type;
  // How many tokens of its sequence lie on either side.
  int32_t before;
  int32_t after;
};

// Rows in fp32 for the residual stream, and the same in halves for the next product.
struct State {
  float* exact;
  Half* halves;
};

// LayerNorm(table[id] + types[type] + position_table[position]).
struct Embed {
  const Token* tokens;
  int rows;
  int width;
  const void* table;
  bool table_has_halves;
  const float* types;           // Or null.
  const float* position_table;  // Or null.
  const int32_t* positions;     // One for each token.
  Norm norm;
  State output;
};

// LayerNorm(activation(state.exact + bias) + residual), in place.
struct Normalize {
  State state;
  int rows;
  int width;
  Norm norm;
  const float* bias = nullptr;  // If null, the residual is not added either.
  Activation activation = Activation::kNone;
  const float* residual = nullptr;
  const int32_t* residual_rows = nullptr;  // Where each row's residual lies, if not in its own row.
};

// activation(values), in place.
struct ActivateHalves {
  Half* values;
  int64_t count;  // A multiple of 8.
  Activation activation;
};

// activation(values + bias), in place.
struct Activate {
  float* values;
  int rows;
  int width;
  const float* bias;
  Activation activation;
};

struct RowRange {
  int32_t first;
  int32_t count;
  int32_t destination;
};

// Writes the mean of each range of rows to a row of `output`.
struct Average {
  const RowRange* ranges;
  int count;
  int width;
  const float* input;
  float* output;
};

// The convolution's input: each token's neighbours side by side, zeros beyond its sequence.
struct GatherNeighbours {
  const Token* tokens;
  int rows;
  int width;
  int taps;
  const Half* input;
  Half* output;
};

// Converts the strips of an fp32 kernels::Matrix to fp16. The output is split along the depth into
// pieces, each a row-major matrix.
struct Narrow {
  const float* strips;
  int columns;
  int depth;
  int piece;
  Half* output;
};

// Distance tables are narrowed in pieces of this depth, so that a warp's load is one run of bytes.
constexpr int TablePiece(int head_width) { return head_width < 32 ? head_width : 32; }

struct Query {
  int32_t token;  // Within its sequence.
  int32_t mask;   // Where its row of Attend::masks begins.
};

// Up to kTile queries of one sequence.
struct QueryTile {
  int32_t first_token;  // Of the sequence.
  int32_t tokens;
  int32_t first_query;  // Also its first row of output.
  int32_t queries;
};

// Which keys each query of a batch attends to, and the positions that give their distances.
struct AttentionMask {
  const QueryTile* tiles;
  int tile_count;
  const Query* queries;
  const int32_t* positions;  // One for each token.
  // Each mask row has a word for every kTile keys of its sequence, with a bit set for each visible
  // key.
  const uint16_t* masks;
};

// The attention of kernels/attention.h.
struct Attend {
  AttentionMask attention_mask;
  int heads;
  int head_width;   // 16, 32 or 64.
  const Half* qkv;  // For each token and head: q, k and v.
  // For each head, the keys and then the queries of its kernels::DistanceTables. Null for plain
  // attention.
  const Half* distances;
  int reach;
  Half* output;
};

// input · weightsᵀ + bias, summed in fp32 and written to one of the two outputs.
struct Multiply {
  const Half* input;
  int rows;
  const Half* weights;
  int columns;
  int depth;
  const Half* bias = nullptr;  // Set if and only if `halves` is.
  Half* halves = nullptr;
  float* floats = nullptr;
};

// The operations that have xiyi's own kernels. Multiply goes to cuBLASLt.
using Operation = std::variant<Embed, Normalize, ActivateHalves, Activate, Average,
                               GatherNeighbours, Narrow, Attend>;

}  // namespace xiyi::gpu
