#pragma once

#include "compute/cuda/operations.h"
#include "compute/cuda/warp.h"

// The kernels that are bound by memory. Each makes one pass, 8 or 16 bytes a lane at a time.
namespace xiyi::gpu {

using Floats = Vector<float, 4>;
using FourHalves = Vector<HalfPair, 2>;
using EightHalves = Vector<HalfPair, 4>;

// The same approximation as on the CPU: x·Φ(x) = max(x, 0) - |x|·Φ(-|x|).
XIYI_KERNEL float GeluOf(float x) {
  const float size = Min(fabsf(x), 6.0F);
  float exponent = 2.79812525e-05F;
  exponent = exponent * size - 0.000722887701F;
  exponent = exponent * size + 0.00792236091F;
  exponent = exponent * size - 0.0531561392F;
  exponent = exponent * size - 0.458971018F;
  exponent = exponent * size - 1.1511338F;
  return Max(x, 0.0F) - size * Exp2(exponent * size - 1);
}

XIYI_KERNEL float Activated(float x, Activation activation) {
  if (activation == Activation::kNone) return x;
  if (activation == Activation::kRelu) return Max(x, 0.0F);
  return activation == Activation::kGelu ? GeluOf(x) : tanhf(x);
}

XIYI_KERNEL Floats Plus(Floats a, const Floats& b) {
  XIYI_UNROLL
  for (int i = 0; i < 4; ++i) a[i] += b[i];
  return a;
}

XIYI_KERNEL Floats Activated(Floats values, Activation activation) {
  XIYI_UNROLL
  for (int i = 0; i < 4; ++i) values[i] = Activated(values[i], activation);
  return values;
}

// LayerNorm of the row that read(column) gives, which stays in registers meanwhile.
template <int kWidest, typename Read>
XIYI_KERNEL void NormalizeRow(int64_t row, int width, const Norm& norm, const State& output,
                              const Read& read) {
  constexpr int kChunks = kWidest / (4 * kLanes);
  PerLane<Floats> chunks[kChunks];
  const auto each_chunk = [&](const auto& body) {
    EachLane([&](int lane) {
      XIYI_UNROLL
      for (int chunk = 0; chunk < kChunks; ++chunk) {
        const int column = 4 * (chunk * kLanes + lane);
        if (column < width) body(lane, column, chunks[chunk][lane]);
      }
    });
  };
  const float share = 1 / static_cast<float>(width);

  each_chunk([&](int /*lane*/, int column, Floats& values) { values = read(column); });
  PerLane<float> sum{};
  each_chunk([&](int lane, int /*column*/, const Floats& values) {
    sum[lane] += (values[0] + values[1]) + (values[2] + values[3]);
  });
  Sum<kLanes>(sum);

  PerLane<float> squares{};
  each_chunk([&](int lane, int /*column*/, Floats& values) {
    XIYI_UNROLL
    for (int i = 0; i < 4; ++i) {
      values[i] -= sum[lane] * share;
      squares[lane] += values[i] * values[i];
    }
  });
  Sum<kLanes>(squares);
  PerLane<float> scale;
  EachLane([&](int lane) { scale[lane] = 1 / sqrtf(squares[lane] * share + norm.epsilon); });

  each_chunk([&](int lane, int column, Floats& values) {
    const bool plain = norm.gain == nullptr;
    const Floats gain = plain ? Floats{{1, 1, 1, 1}} : Load<Floats>(norm.gain + column);
    const Floats bias = plain ? Floats{} : Load<Floats>(norm.bias + column);
    XIYI_UNROLL
    for (int i = 0; i < 4; ++i) values[i] = values[i] * scale[lane] * gain[i] + bias[i];
  });
  each_chunk([&](int /*lane*/, int column, const Floats& values) {
    Store(output.exact + row * width + column, values);
    Store(output.halves + row * width + column,
          FourHalves{{Pair(values[0], values[1]), Pair(values[2], values[3])}});
  });
}

template <int kWidest>
struct EmbedKernel : Embed {
  using Shared = NoSharedMemory;
  int warps() const { return rows; }

  XIYI_KERNEL void operator()(int row, Shared& /*shared*/) const {
    const Token token = tokens[row];
    const int64_t first = static_cast<int64_t>(token.id) * width;
    NormalizeRow<kWidest>(row, width, norm, output, [&](int column) {
      Floats values;
      if (table_has_halves) {
        const auto pairs = Load<FourHalves>(static_cast<const Half*>(table) + first + column);
        values = {{Low(pairs[0]), High(pairs[0]), Low(pairs[1]), High(pairs[1])}};
      } else {
        values = Load<Floats>(static_cast<const float*>(table) + first + column);
      }
      if (types != nullptr)
        values = Plus(values, Load<Floats>(types + token.type * width + column));
      if (position_table == nullptr) return values;
      return Plus(values, Load<Floats>(position_table + positions[row] * width + column));
    });
  }
};

// Without kActivates, a row's loads have no branch between them and are all in flight together.
template <int kWidest, bool kActivates>
struct NormalizeKernel : Normalize {
  using Shared = NoSharedMemory;
  int warps() const { return rows; }

  XIYI_KERNEL void operator()(int row, Shared& /*shared*/) const {
    const float* own = state.exact + static_cast<int64_t>(row) * width;
    if (bias == nullptr) {
      return NormalizeRow<kWidest>(row, width, norm, state,
                                   [&](int column) { return Load<Floats>(own + column); });
    }
    const int64_t source = residual_rows != nullptr ? residual_rows[row] : row;
    NormalizeRow<kWidest>(row, width, norm, state, [&](int column) {
      const Floats sum = Plus(Load<Floats>(own + column), Load<Floats>(bias + column));
      return Plus(kActivates ? Activated(sum, activation) : sum,
                  Load<Floats>(residual + source * width + column));
    });
  }
};

// GELU is the usual one, and has a kernel with no branches.
template <bool kGelu>
struct ActivateHalvesKernel : ActivateHalves {
  using Shared = NoSharedMemory;
  static constexpr int kLoads = 2;
  static constexpr int kPerWarp = kLoads * kLanes * 8;
  int warps() const { return static_cast<int>((count + kPerWarp - 1) / kPerWarp); }

  XIYI_KERNEL void operator()(int warp, Shared& /*shared*/) const {
    const Activation kind = kGelu ? Activation::kGelu : activation;
    EachLane([&](int lane) {
      const auto at = [&](int load) {
        return static_cast<int64_t>(warp) * kPerWarp + (load * kLanes + lane) * 8;
      };
      EightHalves pairs[kLoads];
      XIYI_UNROLL
      for (int load = 0; load < kLoads; ++load) {
        if (at(load) < count) pairs[load] = Load<EightHalves>(values + at(load));
      }
      XIYI_UNROLL
      for (int load = 0; load < kLoads; ++load) {
        if (at(load) >= count) return;
        XIYI_UNROLL
        for (HalfPair& pair : pairs[load].values) {
          pair = Pair(Activated(Low(pair), kind), Activated(High(pair), kind));
        }
        Store(values + at(load), pairs[load]);
      }
    });
  }
};

struct ActivateKernel : Activate {
  using Shared = NoSharedMemory;
  int warps() const { return rows; }

  XIYI_KERNEL void operator()(int row, Shared& /*shared*/) const {
    float* own = values + static_cast<int64_t>(row) * width;
    EachLane([&](int lane) {
      for (int column = 4 * lane; column < width; column += 4 * kLanes) {
        const Floats sum = Plus(Load<Floats>(own + column), Load<Floats>(bias + column));
        Store(own + column, Activated(sum, activation));
      }
    });
  }
};

struct AverageKernel : Average {
  using Shared = NoSharedMemory;
  static constexpr int kPerWarp = 4 * kLanes;
  int warps() const { return count * ((width + kPerWarp - 1) / kPerWarp); }

  XIYI_KERNEL void operator()(int warp, Shared& /*shared*/) const {
    const RowRange range = ranges[warp % count];
    EachLane([&](int lane) {
      const int column = warp / count * kPerWarp + 4 * lane;
      if (column >= width) return;
      Floats sum{};
      for (int64_t row = range.first; row < range.first + range.count; ++row) {
        sum = Plus(sum, Load<Floats>(input + row * width + column));
      }
      XIYI_UNROLL
      for (int i = 0; i < 4; ++i) sum[i] /= static_cast<float>(range.count);
      Store(output + static_cast<int64_t>(range.destination) * width + column, sum);
    });
  }
};

struct GatherNeighboursKernel : GatherNeighbours {
  using Shared = NoSharedMemory;
  int warps() const { return rows * taps; }

  XIYI_KERNEL void operator()(int warp, Shared& /*shared*/) const {
    const int row = warp / taps;
    const int offset = warp % taps - taps / 2;
    const bool inside = -offset <= tokens[row].before && offset <= tokens[row].after;
    const int64_t from = static_cast<int64_t>(row + offset) * width;
    EachLane([&](int lane) {
      for (int column = 8 * lane; column < width; column += 8 * kLanes) {
        Store(output + static_cast<int64_t>(warp) * width + column,
              inside ? Load<EightHalves>(input + from + column) : EightHalves{});
      }
    });
  }
};

// A warp for each column. It runs only when a model is loaded.
struct NarrowKernel : Narrow {
  using Shared = NoSharedMemory;
  int warps() const { return columns; }

  XIYI_KERNEL void operator()(int column, Shared& /*shared*/) const {
    constexpr int64_t kStrip = kernels::kStripColumns;
    const float* first = strips + column / kStrip * kStrip * depth + column % kStrip;
    EachLane([&](int lane) {
      for (int k = lane; k < depth; k += kLanes) {
        output[(static_cast<int64_t>(k / piece) * columns + column) * piece + k % piece] =
            static_cast<Half>(Pair(first[k * kStrip], 0));
      }
    });
  }
};

}  // namespace xiyi::gpu
