#pragma once

#include <cfloat>
#include <climits>
#include <cmath>

#include "compute/cuda/operations.h"
#include "compute/cuda/warp.h"

namespace xiyi::gpu {

// Disentangled attention in one pass on the tensor cores, with an online softmax in fp32. A warp
// takes one head of 16 queries through their sequence, 16 keys at a time. No score, by token or by
// distance, ever reaches the card's memory.
//
// Such a tile has 31 distances where positions run on. So its queries and its keys are each
// multiplied with a window of 32 rows of a distance table, and every pair then picks its two terms
// from shared memory. Where positions jump, more windows follow, each from the least distance still
// wanted. A fully masked tile is skipped.
//
// Operands go from memory straight into the registers that the tensor cores read. A dot product
// does not mind the order of its terms, so a lane simply loads 16 adjacent bytes of each row.
template <int kWidth>
struct AttentionKernel : Attend {
  static constexpr int kWindow = 32;
  static constexpr int kFragments = kWidth / 8;
  static constexpr int kPiece = TablePiece(kWidth);
  static constexpr int kFragmentsInPiece = kPiece / 8;
  // Marks a query-key pair that is masked, or whose position terms are already added.
  static constexpr int kNotWanted = INT_MAX;

  struct Shared {
    // The padding spreads a store over all banks.
    using Terms = float[kTile][kWindow + 8];
    alignas(16) Terms of_queries;
    alignas(16) Terms of_keys;
  };

  using Words = Vector<HalfPair, kFragmentsInPiece>;
  // Eight rows of a head. Lane 4r + c has the c-th quarter of each piece of row r.
  struct Rows {
    Fragment fragments[kFragments];
  };
  // 16 by 8 sums, laid out as MultiplyAdd has them.
  using Sums = PerLane<float>[4];

  // For each of a lane's two queries.
  struct Softmax {
    PerLane<float> highest[2];
    PerLane<float> total[2];  // The sum over this lane's keys.
  };

  int warps() const { return attention_mask.tile_count * heads; }

  // Neighbouring warps share a head's tables, and a sequence's keys, in the first-level cache.
  XIYI_KERNEL void operator()(int warp, Shared& shared) const {
    const QueryTile tile = attention_mask.tiles[warp % attention_mask.tile_count];
    const int head = warp / attention_mask.tile_count;
    const int stride = 3 * heads * kWidth;
    const Half* first = qkv + static_cast<int64_t>(tile.first_token) * stride + 3 * head * kWidth;
    const int32_t* positions = attention_mask.positions + tile.first_token;

    // Indices past the end are clamped to the last query or key, so that a NaN from another
    // sequence cannot leak in.
    PerLane<Query> queries[2];
    PerLane<int> query_positions[2];
    Rows q[2];
    Softmax softmax;
    XIYI_UNROLL
    for (int half = 0; half < 2; ++half) {
      EachLane([&](int lane) {
        queries[half][lane] =
            attention_mask.queries[tile.first_query + Min(8 * half + lane / 4, tile.queries - 1)];
        query_positions[half][lane] = positions[queries[half][lane].token];
        softmax.highest[half][lane] = -FLT_MAX;
        softmax.total[half][lane] = 0;
      });
      q[half] =
          LoadRows(kPiece, [&](int lane) { return first + queries[half][lane].token * stride; });
    }

    Sums context[kFragments] = {};
    for (int first_key = 0; first_key < tile.tokens; first_key += kTile) {
      const auto token = [&](int key) { return Min(first_key + key, tile.tokens - 1); };
      const auto load = [&](int half, int part) {
        return LoadRows(kPiece, [&](int lane) {
          return first + token(8 * half + lane / 4) * stride + part * kWidth;
        });
      };
      Sums scores[2];
      PerLane<int> wanted[2][4];
      EachPair([&](int lane, int half, int i) {
        const int key = KeyOf(lane, half, i);
        const int mask = attention_mask.masks[queries[i / 2][lane].mask + first_key / kTile];
        const int distance = query_positions[i / 2][lane] - positions[token(key)];
        const bool seen = (mask >> key & 1) != 0;
        wanted[half][i][lane] = seen ? distance : kNotWanted;
        scores[half][i][lane] = seen ? 0 : -INFINITY;
      });
      int window = LeastOf(wanted);
      if (window == kNotWanted) continue;

      const Rows k[2] = {load(0, 1), load(1, 1)};
      AddProducts(scores[0], q, k[0]);
      AddProducts(scores[1], q, k[1]);
      do {
        AddDistanceTerms(head, window, q, k, shared, wanted, scores);
      } while ((window = LeastOf(wanted)) != kNotWanted);

      const Rows v[2] = {load(0, 2), load(1, 2)};
      Fragment weights[4];
      Weigh(scores, softmax, context, weights);
      XIYI_UNROLL
      for (int i = 0; i < kFragments; ++i) {
        MultiplyAdd(context[i], weights,
                    {Transposed(v[0].fragments[i]), Transposed(v[1].fragments[i])});
      }
    }
    StoreContext(tile, head, softmax, context);
  }

  // The query and the key that accumulator i of one half of the tile belongs to.
  static XIYI_KERNEL int QueryOf(int lane, int i) { return i / 2 * 8 + lane / 4; }
  static XIYI_KERNEL int KeyOf(int lane, int half, int i) {
    return 8 * half + lane % 4 * 2 + i % 2;
  }

  template <typename Body>
  static XIYI_KERNEL void EachPair(const Body& body) {
    EachLane([&](int lane) {
      XIYI_UNROLL
      for (int pair = 0; pair < 8; ++pair) body(lane, pair / 4, pair % 4);
    });
  }

  static XIYI_KERNEL int LeastOf(const PerLane<int> (&wanted)[2][4]) {
    PerLane<int> least = wanted[0][0];
    EachPair(
        [&](int lane, int half, int i) { least[lane] = Min(least[lane], wanted[half][i][lane]); });
    return Least(least);
  }

  // row_of(lane) is where row lane / 4 begins. Its pieces lie `piece_stride` apart.
  template <typename RowOf>
  static XIYI_KERNEL Rows LoadRows(int piece_stride, const RowOf& row_of) {
    Rows rows;
    EachLane([&](int lane) {
      const Half* quarter = row_of(lane) + lane % 4 * (kPiece / 4);
      XIYI_UNROLL
      for (int piece = 0; piece < kWidth / kPiece; ++piece) {
        const auto words = Load<Words>(quarter + piece * piece_stride);
        XIYI_UNROLL
        for (int i = 0; i < kFragmentsInPiece; ++i) {
          rows.fragments[piece * kFragmentsInPiece + i][lane] = words[i];
        }
      }
    });
    return rows;
  }

  // Adds the dot product of each of 16 rows with each of 8 rows.
  static XIYI_KERNEL void AddProducts(Sums& sums, const Rows (&a)[2], const Rows& b) {
    XIYI_UNROLL
    for (int i = 0; i < kFragments; i += 2) {
      MultiplyAdd(
          sums,
          {a[0].fragments[i], a[1].fragments[i], a[0].fragments[i + 1], a[1].fragments[i + 1]},
          {b.fragments[i], b.fragments[i + 1]});
    }
  }

  // terms[r][d] = rows[r] · the table's row for distance window + d.
  XIYI_KERNEL void MultiplyWindow(const Rows (&rows)[2], int table, int direction, int window,
                                  typename Shared::Terms& terms) const {
    const Half* first = distances + table * 2 * reach * kWidth;
    XIYI_UNROLL
    for (int column = 0; column < kWindow; column += 8) {
      Sums sums = {};
      AddProducts(sums, rows, LoadRows(2 * reach * kPiece, [&](int lane) {
                    const int row = reach + direction * (window + column + lane / 4);
                    return first + Min(Max(row, 0), 2 * reach - 1) * kPiece;
                  }));
      EachLane([&](int lane) {
        XIYI_UNROLL
        for (int i = 0; i < 4; i += 2) {
          Store(&terms[QueryOf(lane, i)][column + lane % 4 * 2],
                Vector<float, 2>{{sums[i][lane], sums[i + 1][lane]}});
        }
      });
    }
  }

  XIYI_KERNEL void AddDistanceTerms(int head, int window, const Rows (&q)[2], const Rows (&k)[2],
                                    Shared& shared, PerLane<int> (&wanted)[2][4],
                                    Sums (&scores)[2]) const {
    MultiplyWindow(q, 2 * head, -1, window, shared.of_queries);
    MultiplyWindow(k, 2 * head + 1, 1, window, shared.of_keys);
    SyncWarp();
    EachPair([&](int lane, int half, int i) {
      int& distance = wanted[half][i][lane];
      if (distance >= window + kWindow) return;
      scores[half][i][lane] += shared.of_queries[QueryOf(lane, i)][distance - window] +
                               shared.of_keys[KeyOf(lane, half, i)][distance - window];
      distance = kNotWanted;
    });
    SyncWarp();
  }

  // One online softmax step: turns a tile's scores into weights, and rescales the earlier sums.
  static XIYI_KERNEL void Weigh(const Sums (&scores)[2], Softmax& softmax,
                                Sums (&context)[kFragments], Fragment (&weights)[4]) {
    // log₂e / √(3·width)
    constexpr float kScale = 0.832940370F / (kWidth == 64 ? 8 : kWidth == 32 ? 5.65685425F : 4);
    XIYI_UNROLL
    for (int query = 0; query < 2; ++query) {
      const int i = 2 * query;
      PerLane<float> highest = softmax.highest[query];
      EachLane([&](int lane) {
        highest[lane] =
            fmaxf(highest[lane], fmaxf(fmaxf(scores[0][i][lane], scores[0][i + 1][lane]),
                                       fmaxf(scores[1][i][lane], scores[1][i + 1][lane])));
      });
      Reduce<4>(highest, [](float a, float b) { return fmaxf(a, b); });
      EachLane([&](int lane) {
        const auto weight = [&](float score) { return Exp2((score - highest[lane]) * kScale); };
        const float rescale = weight(softmax.highest[query][lane]);
        softmax.highest[query][lane] = highest[lane];
        softmax.total[query][lane] *= rescale;
        XIYI_UNROLL
        for (Sums& sums : context) {
          sums[i][lane] *= rescale;
          sums[i + 1][lane] *= rescale;
        }
        XIYI_UNROLL
        for (int half = 0; half < 2; ++half) {
          const float low = weight(scores[half][i][lane]);
          const float high = weight(scores[half][i + 1][lane]);
          softmax.total[query][lane] += low + high;
          weights[2 * half + query][lane] = Pair(low, high);
        }
      });
    }
  }

  // Transposing v left each lane with the very columns that it loads, so it stores 16 bytes too.
  XIYI_KERNEL void StoreContext(const QueryTile& tile, int head, Softmax& softmax,
                                const Sums (&context)[kFragments]) const {
    XIYI_UNROLL
    for (int i = 0; i < 4; i += 2) {
      Sum<4>(softmax.total[i / 2]);
      EachLane([&](int lane) {
        if (QueryOf(lane, i) >= tile.queries) return;
        const int64_t row = tile.first_query + QueryOf(lane, i);
        Half* quarter = output + (row * heads + head) * kWidth + lane % 4 * (kPiece / 4);
        const float share = 1 / softmax.total[i / 2][lane];
        XIYI_UNROLL
        for (int piece = 0; piece < kWidth / kPiece; ++piece) {
          Words words;
          XIYI_UNROLL
          for (int word = 0; word < kFragmentsInPiece; ++word) {
            const Sums& sums = context[piece * kFragmentsInPiece + word];
            words[word] = Pair(sums[i][lane] * share, sums[i + 1][lane] * share);
          }
          Store(quarter + piece * kPiece, words);
        }
      });
    }
  }
};

}  // namespace xiyi::gpu
