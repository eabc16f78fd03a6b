#pragma once

#include <climits>

#include "compute/cuda/attention_warp.h"

namespace xiyi::gpu {

// log₂e / √width
template <int kWidth>
inline constexpr float kScoreScale = 1.44269504F / (kWidth == 64   ? 8
                                                    : kWidth == 32 ? 5.65685425F
                                                                   : 4);

// It takes kTiles tiles of keys at a step. The models that have it mask nothing, so it skips no
// tile, and no load has to wait for a mask.
template <int kWidth, int kTiles = 2>
struct PlainAttentionKernel : Attend {
  using Shared = NoSharedMemory;
  using Warp = AttentionWarp<kWidth>;

  int warps() const { return attention_mask.tile_count * heads; }

  XIYI_KERNEL void operator()(int index, Shared& /*shared*/) const {
    Warp warp(*this, index);
    for (int step = 0; step < warp.tile.tokens; step += kTiles * kTile) {
      TileScores scores[kTiles] = {};
      typename Warp::Values values[kTiles];
      XIYI_UNROLL
      for (int tile = 0; tile < kTiles; ++tile) {
        const int first_key = step + tile * kTile;
        AddProducts(scores[tile][0], warp.q, warp.ReadKeys(first_key));
        AddProducts(scores[tile][1], warp.q, warp.ReadKeys(first_key + 8));
        values[tile] = warp.ReadValues(first_key);
        EachPair([&](int lane, int half, int i) {
          const int word = warp.queries[i / 2][lane].mask + warp.TokenOf(first_key) / kTile;
          const bool seen = (attention_mask.masks[word] >> KeyOf(lane, half, i) & 1) != 0;
          if (!seen || first_key >= warp.tile.tokens) scores[tile][half][i][lane] = -INFINITY;
        });
      }
      warp.Add(scores, kScoreScale<kWidth>, values);
    }
    warp.Write(*this);
  }
};

// A tile of 16 queries and 16 keys has 31 distances where positions run on. So its queries and its
// keys are each multiplied with a window of 32 rows of a distance table, and every pair then picks
// its two terms from shared memory. Where positions jump, more windows follow, each from the least
// distance still wanted. A fully masked tile is skipped.
template <int kWidth>
struct DisentangledAttentionKernel : Attend {
  using Warp = AttentionWarp<kWidth>;
  using Rows = HeadRows<kWidth>;
  // The distance of each query-key pair of a tile, or kNotWanted.
  using Wanted = PerLane<int>[2][4];

  static constexpr int kWindow = 32;
  // Marks a pair that is masked, or whose position terms are already added.
  static constexpr int kNotWanted = INT_MAX;
  // A score is the sum of three products.
  static constexpr float kScale = kScoreScale<kWidth> / 1.73205081F;

  struct Shared {
    // The padding spreads a store over all banks.
    using Terms = float[kTile][kWindow + 8];
    alignas(16) Terms of_queries;
    alignas(16) Terms of_keys;
  };

  int warps() const { return attention_mask.tile_count * heads; }

  XIYI_KERNEL void operator()(int index, Shared& shared) const {
    Warp warp(*this, index);
    const int32_t* positions = attention_mask.positions + warp.tile.first_token;
    PerLane<int> query_positions[2];
    EachLane([&](int lane) {
      query_positions[0][lane] = positions[warp.queries[0][lane].token];
      query_positions[1][lane] = positions[warp.queries[1][lane].token];
    });

    for (int first_key = 0; first_key < warp.tile.tokens; first_key += kTile) {
      TileScores scores[1];
      Wanted wanted;
      EachPair([&](int lane, int half, int i) {
        const int key = KeyOf(lane, half, i);
        const int mask = attention_mask.masks[warp.queries[i / 2][lane].mask + first_key / kTile];
        const int distance =
            query_positions[i / 2][lane] - positions[warp.TokenOf(first_key + key)];
        const bool seen = (mask >> key & 1) != 0;
        wanted[half][i][lane] = seen ? distance : kNotWanted;
        scores[0][half][i][lane] = seen ? 0 : -INFINITY;
      });
      int window = LeastOf(wanted);
      if (window == kNotWanted) continue;

      const Rows k[2] = {warp.ReadKeys(first_key), warp.ReadKeys(first_key + 8)};
      AddProducts(scores[0][0], warp.q, k[0]);
      AddProducts(scores[0][1], warp.q, k[1]);
      do {
        MultiplyWindow(warp.q, 2 * warp.head, -1, window, shared.of_queries);
        MultiplyWindow(k, 2 * warp.head + 1, 1, window, shared.of_keys);
        PickTerms(window, shared, wanted, scores[0]);
      } while ((window = LeastOf(wanted)) != kNotWanted);

      const typename Warp::Values values[1] = {warp.ReadValues(first_key)};
      warp.Add(scores, kScale, values);
    }
    warp.Write(*this);
  }

  static XIYI_KERNEL int LeastOf(const Wanted& wanted) {
    PerLane<int> least = wanted[0][0];
    EachPair(
        [&](int lane, int half, int i) { least[lane] = Min(least[lane], wanted[half][i][lane]); });
    return Least(least);
  }

  // terms[r][d] = rows[r] · the table's row for distance window + d.
  XIYI_KERNEL void MultiplyWindow(const Rows (&rows)[2], int table, int direction, int window,
                                  typename Shared::Terms& terms) const {
    const Half* first = distances + table * 2 * reach * kWidth;
    XIYI_UNROLL
    for (int column = 0; column < kWindow; column += 8) {
      const auto row_of = [&](int lane) {
        const int row = reach + direction * (window + column + lane / 4);
        return first + Min(Max(row, 0), 2 * reach - 1) * Rows::kPiece;
      };
      Sums sums = {};
      AddProducts(sums, rows, Rows::Read(row_of, 2 * reach * Rows::kPiece));
      EachLane([&](int lane) {
        XIYI_UNROLL
        for (int i = 0; i < 4; i += 2) {
          Store(&terms[QueryOf(lane, i)][column + lane % 4 * 2],
                Vector<float, 2>{{sums[i][lane], sums[i + 1][lane]}});
        }
      });
    }
  }

  static XIYI_KERNEL void PickTerms(int window, const Shared& shared, Wanted& wanted,
                                    TileScores& scores) {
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
};

}  // namespace xiyi::gpu
