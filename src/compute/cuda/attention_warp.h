#pragma once

#include <cfloat>
#include <cmath>

#include "compute/cuda/operations.h"
#include "compute/cuda/warp.h"

// What both kinds of attention share. A warp takes one head of 16 queries through their sequence on
// the tensor cores, with an online softmax in fp32, so no score ever reaches the card's memory.
//
// Operands go from memory straight into the registers that the tensor cores read. A dot product
// does not mind the order of its terms, so a lane simply loads 16 adjacent bytes of each row.
namespace xiyi::gpu {

// 16 by 8 sums, laid out as MultiplyAdd has them.
using Sums = PerLane<float>[4];
// Of 16 queries, for each half of 16 keys.
using TileScores = Sums[2];

// The query and the key that accumulator i of one half of a tile belongs to.
XIYI_KERNEL int QueryOf(int lane, int i) { return i / 2 * 8 + lane / 4; }
XIYI_KERNEL int KeyOf(int lane, int half, int i) { return 8 * half + lane % 4 * 2 + i % 2; }

// body(lane, half, i) for each query and key of a tile.
template <typename Body>
XIYI_KERNEL void EachPair(const Body& body) {
  EachLane([&](int lane) {
    XIYI_UNROLL
    for (int pair = 0; pair < 8; ++pair) body(lane, pair / 4, pair % 4);
  });
}

// Eight rows of a head. Lane 4r + c has the c-th quarter of each piece of row r.
template <int kWidth>
struct HeadRows {
  static constexpr int kPiece = TablePiece(kWidth);

  // row_of(lane) is where row lane / 4 begins. Its pieces lie `piece_stride` apart.
  template <typename RowOf>
  static XIYI_KERNEL HeadRows Read(const RowOf& row_of, int piece_stride = kPiece) {
    constexpr int kWords = kPiece / 8;
    HeadRows rows;
    EachLane([&](int lane) {
      const Half* quarter = row_of(lane) + lane % 4 * (kPiece / 4);
      XIYI_UNROLL
      for (int piece = 0; piece < kWidth / kPiece; ++piece) {
        const auto words = Load<Vector<HalfPair, kWords>>(quarter + piece * piece_stride);
        XIYI_UNROLL
        for (int i = 0; i < kWords; ++i) rows.fragments[piece * kWords + i][lane] = words[i];
      }
    });
    return rows;
  }

  Fragment fragments[kWidth / 8];
};

// Adds the dot product of each of 16 rows with each of 8 rows.
template <int kWidth>
XIYI_KERNEL void AddProducts(Sums& sums, const HeadRows<kWidth> (&a)[2],
                             const HeadRows<kWidth>& b) {
  XIYI_UNROLL
  for (int i = 0; i < kWidth / 8; i += 2) {
    MultiplyAdd(
        sums, {a[0].fragments[i], a[1].fragments[i], a[0].fragments[i + 1], a[1].fragments[i + 1]},
        {b.fragments[i], b.fragments[i + 1]});
  }
}

// Indices past the end are clamped to the last query or key, so that a NaN from another sequence
// cannot leak in.
template <int kWidth>
struct AttentionWarp {
  using Rows = HeadRows<kWidth>;
  static constexpr int kColumns = kWidth / 8;
  using Eighth = Vector<HalfPair, kColumns / 2>;
  // v of 16 keys. Lane 4r + c has the r-th eighth of each key that KeyOf gives it.
  struct Values {
    PerLane<Eighth> keys[2][2];
  };

  // Neighbouring warps share a head's tables, and a sequence's keys, in the first-level cache.
  XIYI_KERNEL AttentionWarp(const Attend& attend, int warp)
      : tile(attend.attention_mask.tiles[warp % attend.attention_mask.tile_count]),
        head(warp / attend.attention_mask.tile_count),
        stride(3 * attend.heads * kWidth),
        first(attend.qkv + static_cast<int64_t>(tile.first_token) * stride + 3 * head * kWidth) {
    const Query* own = attend.attention_mask.queries + tile.first_query;
    XIYI_UNROLL
    for (int half = 0; half < 2; ++half) {
      EachLane([&](int lane) {
        queries[half][lane] = own[Min(8 * half + lane / 4, tile.queries - 1)];
        highest[half][lane] = -FLT_MAX;
      });
      q[half] = Rows::Read([&](int lane) { return first + queries[half][lane].token * stride; });
    }
  }

  XIYI_KERNEL int TokenOf(int key) const { return Min(key, tile.tokens - 1); }

  XIYI_KERNEL Rows ReadKeys(int first_key) const {
    return Rows::Read(
        [&](int lane) { return first + TokenOf(first_key + lane / 4) * stride + kWidth; });
  }

  XIYI_KERNEL Values ReadValues(int first_key) const {
    Values values;
    EachLane([&](int lane) {
      XIYI_UNROLL
      for (int i = 0; i < 4; ++i) {
        const Half* row = first + TokenOf(first_key + KeyOf(lane, i / 2, i)) * stride + 2 * kWidth;
        values.keys[i / 2][i % 2][lane] = Load<Eighth>(row + lane / 4 * kColumns);
      }
    });
    return values;
  }

  // One step of the online softmax. A key's weight is 2 to the power of its score times `scale`.
  template <int kTiles>
  XIYI_KERNEL void Add(const TileScores (&scores)[kTiles], float scale,
                       const Values (&values)[kTiles]) {
    Fragment weights[kTiles][4];
    XIYI_UNROLL
    for (int query = 0; query < 2; ++query) Weigh(query, scores, scale, weights);
    XIYI_UNROLL
    for (int i = 0; i < kTiles; ++i) AddValues(weights[i], values[i]);
  }

  // Turns one of a lane's two rows of scores into weights, and rescales that row's earlier sums.
  template <int kTiles>
  XIYI_KERNEL void Weigh(int query, const TileScores (&scores)[kTiles], float scale,
                         Fragment (&weights)[kTiles][4]) {
    const int i = 2 * query;
    PerLane<float> top = highest[query];
    EachLane([&](int lane) {
      XIYI_UNROLL
      for (int half = 0; half < 2 * kTiles; ++half) {
        const Sums& sums = scores[half / 2][half % 2];
        top[lane] = fmaxf(top[lane], fmaxf(sums[i][lane], sums[i + 1][lane]));
      }
    });
    Reduce<4>(top, [](float a, float b) { return fmaxf(a, b); });
    EachLane([&](int lane) {
      const auto weight = [&](float score) { return Exp2((score - top[lane]) * scale); };
      const float rescale = weight(highest[query][lane]);
      highest[query][lane] = top[lane];
      total[query][lane] *= rescale;
      XIYI_UNROLL
      for (Sums& sums : context) {
        sums[i][lane] *= rescale;
        sums[i + 1][lane] *= rescale;
      }
      XIYI_UNROLL
      for (int half = 0; half < 2 * kTiles; ++half) {
        const Sums& sums = scores[half / 2][half % 2];
        const float low = weight(sums[i][lane]);
        const float high = weight(sums[i + 1][lane]);
        total[query][lane] += low + high;
        weights[half / 2][half % 2 * 2 + query][lane] = Pair(low, high);
      }
    });
  }

  // context[i] sums column i of each eighth of the head, so v is transposed within each lane.
  XIYI_KERNEL void AddValues(const Fragment (&weights)[4], const Values& values) {
    XIYI_UNROLL
    for (int i = 0; i < kColumns; ++i) {
      Fragment column[2];
      EachLane([&](int lane) {
        XIYI_UNROLL
        for (int half = 0; half < 2; ++half) {
          const HalfPair even = values.keys[half][0][lane][i / 2];
          const HalfPair odd = values.keys[half][1][lane][i / 2];
          column[half][lane] = i % 2 == 0 ? Lows(even, odd) : Highs(even, odd);
        }
      });
      MultiplyAdd(context[i], weights, column);
    }
  }

  // Lane 4r + c has eighths 2c and 2c + 1 of its two rows.
  XIYI_KERNEL void Write(const Attend& attend) {
    Sum<4>(total[0]);
    Sum<4>(total[1]);
    EachLane([&](int lane) {
      XIYI_UNROLL
      for (int i = 0; i < 4; ++i) {
        if (QueryOf(lane, i) >= tile.queries) continue;
        const float share = 1 / total[i / 2][lane];
        Eighth words;
        XIYI_UNROLL
        for (int word = 0; word < kColumns / 2; ++word) {
          words[word] =
              Pair(context[2 * word][i][lane] * share, context[2 * word + 1][i][lane] * share);
        }
        const int64_t row = tile.first_query + QueryOf(lane, i);
        Store(attend.output + (row * attend.heads + head) * kWidth + KeyOf(lane, 0, i) * kColumns,
              words);
      }
    });
  }

  const QueryTile tile;
  const int head;
  const int stride;
  const Half* const first;  // The head's q of the sequence's first token.
  // These have an entry for each of a lane's two queries.
  PerLane<Query> queries[2];
  Rows q[2];
  PerLane<float> highest[2];
  PerLane<float> total[2] = {};  // The sum over this lane's keys.
  Sums context[kColumns] = {};
};

}  // namespace xiyi::gpu
