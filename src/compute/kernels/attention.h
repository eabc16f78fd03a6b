#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/arena.h"

// Attention over one sequence. It is plain, score(i, j) = q[i]·k[j] / √width, or with distance
// tables DeBERTa's:
//   score(i, j) = (q[i]·k[j] + q[i]·Kr[d] + k[j]·Qr[d]) / √(3·width),  d = position i - position j.
namespace xiyi::kernels {

// A half-open range of a sequence's tokens.
struct TokenRange {
  uint32_t begin = 0;
  uint32_t end = 0;
};

// Tokens that attend to the same keys. The ranges ascend without overlap; unused ones are empty.
struct Segment {
  TokenRange tokens;
  std::array<TokenRange, 4> keys;
};

// What all heads and layers need to know of a sequence's mask and positions.
struct AttentionPlan {
  struct Query {
    uint32_t token;
    // The keys that it attends to, split into runs of consecutive positions.
    std::span<const TokenRange> runs;
  };
  // Up to kTileRows queries that are computed together.
  struct QueryTile {
    std::span<const Query> queries;
    // The strips of keys that any of the queries attends to. The rest are never computed.
    std::span<const TokenRange> keys;
  };

  std::span<const int32_t> positions;
  size_t position_count = 0;  // The largest position plus 1.
  std::span<const QueryTile> tiles;
};

// Plans the attention of `queries`, which ascend. `segments` cover the sequence in order. The plan
// points into `positions` and `arena`.
AttentionPlan PlanAttention(std::span<const int32_t> positions, std::span<const Segment> segments,
                            std::span<const uint32_t> queries, Arena& arena);

// In 16 bits a vector is scaled to this length, so that no product of two overflows 32 bits.
inline constexpr float kShortLength = 32'700;

// Strips of 2·reach columns.
struct DistanceTable {
  const float* strips = nullptr;
  // 0 if the table is fp32. Otherwise each word holds two int16 values, with this scale.
  float unit = 0;
};

// One head's Kr and Qr by distance, not by bucket, so that a run of tokens reads a run of columns
// and nothing is gathered. Column c of `keys` is Kr[reach - c], and of `queries` Qr[c - reach].
// Farther distances equal the outermost column.
//
// With 16-bit tables all of the head's products are in 16 bits, which is twice as fast and errs by
// a few hundredths of what an int8 product does.
struct DistanceTables {
  DistanceTable keys;
  DistanceTable queries;
  size_t reach = 0;  // A multiple of kStripColumns, or 0 if there are no tables.
};

// Whether a head of this width can work in 16 bits.
constexpr bool FitsShorts(size_t width) { return width % 32 == 0; }

// Turns a table of floats into one of 16 bits, which is half as long, and returns its unit.
float NarrowDistances(std::span<const float> strips, size_t width, std::span<float> narrowed);

struct AttentionHead {
  const AttentionPlan* plan = nullptr;
  size_t width = 0;            // A multiple of kStripColumns.
  const float* qkv = nullptr;  // For each token q, k and v, side by side.
  size_t qkv_stride = 0;
  DistanceTables distances;
  // Whether plain attention works in 16 bits. Tables decide that by their own type.
  bool shorts = false;
  float* output = nullptr;  // One row for each query.
  size_t output_stride = 0;
  float* scratch = nullptr;  // AttentionScratch::size floats.
};

// Where the kernel's buffers lie in its scratch memory, in floats.
struct AttentionScratch {
  AttentionScratch(const AttentionPlan& plan, size_t width, bool with_distances);

  size_t key_stride;       // Of `by_position` and `scores`.
  size_t distance_stride;  // Of `by_distance`.
  size_t keys;             // k, as strips.
  size_t values;           // v, as adjacent rows. In 16 bits two tokens share one.
  size_t by_position;      // k·Qr, a row for each query position.
  size_t by_distance;      // k·Qr or q·Kr for a few tokens, a column for each distance.
  size_t queries;          // q of one tile.
  size_t scores;           // q·k of one tile.
  size_t weights;          // Its softmax.
  size_t key_words;        // This and the next two are for int16: k of one strip, as rows.
  size_t key_units;
  size_t value_units;
  size_t size;
};

}  // namespace xiyi::kernels
