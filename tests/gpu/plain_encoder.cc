#include "gpu/plain_encoder.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numbers>
#include <numeric>
#include <optional>
#include <thread>

#include "compute/cuda/warp_host.h"

namespace xiyi::testing {
namespace {

using kernels::kStripColumns;

template <typename Body>
void InParallel(size_t count, const Body& body) {
  const size_t threads = std::clamp<size_t>(std::thread::hardware_concurrency(), 1, count);
  std::vector<std::jthread> running;
  running.reserve(threads);
  for (size_t first = 0; first < threads; ++first) {
    running.emplace_back([=, &body] {
      for (size_t i = first; i < count; i += threads) body(i);
    });
  }
}

bool Holds(nn::TokenRange range, size_t token) { return token >= range.begin && token < range.end; }

// Of the query from the key, if it sees that.
std::optional<ptrdiff_t> Distance(const nn::Sequence& sequence, size_t query, size_t key,
                                  bool apart) {
  const ptrdiff_t distance = sequence.positions[query] - sequence.positions[key];
  if (apart) {
    for (const nn::TokenRange label : sequence.labels) {
      if (Holds(label, query) != Holds(label, key)) return std::nullopt;
      if (Holds(label, query)) return static_cast<ptrdiff_t>(query - key);
    }
    return distance;
  }
  for (const nn::Segment& segment : sequence.segments) {
    if (!Holds(segment.tokens, query)) continue;
    for (const nn::TokenRange keys : segment.keys) {
      if (Holds(keys, key)) return distance;
    }
  }
  return std::nullopt;
}

float DotColumn(const float* row, const float* strips, size_t depth, size_t reach,
                ptrdiff_t offset) {
  const auto middle = static_cast<ptrdiff_t>(reach);
  const size_t column = std::clamp<ptrdiff_t>(middle + offset, 0, 2 * middle - 1);
  strips += column / kStripColumns * kStripColumns * depth + column % kStripColumns;
  float sum = 0;
  for (size_t k = 0; k < depth; ++k) sum += row[k] * strips[k * kStripColumns];
  return sum;
}

Rows Plus(Rows a, const Rows& b) {
  std::ranges::transform(a, b, a.begin(), std::plus());
  return a;
}

}  // namespace

float PlainActivation(float x, nn::Activation activation) {
  if (activation == nn::Activation::kNone) return x;
  if (activation == nn::Activation::kRelu) return std::max(x, 0.0F);
  if (activation == nn::Activation::kTanh) return std::tanh(x);
  return x * (1 + std::erf(x / std::numbers::sqrt2_v<float>)) / 2;
}

Rows PlainProduct(const Rows& input, const nn::Matrix& matrix, nn::Activation activation) {
  const size_t rows = input.size() / matrix.depth;
  Rows output(rows * matrix.columns);
  InParallel(matrix.columns / kStripColumns, [&](size_t strip) {
    const size_t first = strip * kStripColumns;
    const float* weights = reinterpret_cast<const float*>(matrix.strips) + first * matrix.depth;
    for (size_t row = 0; row < rows; ++row) {
      std::array<float, kStripColumns> sums{};
      for (size_t k = 0; k < matrix.depth; ++k) {
        const float value = input[row * matrix.depth + k];
        for (size_t i = 0; i < kStripColumns; ++i)
          sums[i] += value * weights[k * kStripColumns + i];
      }
      for (size_t i = 0; i < kStripColumns; ++i) {
        const float bias = matrix.bias != nullptr ? matrix.bias[first + i] : 0;
        output[row * matrix.columns + first + i] = PlainActivation(sums[i] + bias, activation);
      }
    }
  });
  return output;
}

Rows PlainNorm(Rows rows, size_t width, const nn::Norm& norm) {
  for (size_t first = 0; first < rows.size(); first += width) {
    const std::span row(&rows[first], width);
    const double mean = std::accumulate(row.begin(), row.end(), 0.0) / static_cast<double>(width);
    double variance = 0;
    for (const float value : row)
      variance += std::pow(value - mean, 2) / static_cast<double>(width);
    for (size_t i = 0; i < width; ++i) {
      row[i] = static_cast<float>((row[i] - mean) / std::sqrt(variance + norm.epsilon));
      if (norm.gain != nullptr) row[i] = row[i] * norm.gain[i] + norm.bias[i];
    }
  }
  return rows;
}

Rows PlainEmbeddings(const nn::Encoder& encoder, const nn::Sequence& sequence) {
  const nn::Embeddings& embeddings = encoder.embeddings;
  const size_t bytes = embeddings.halves ? sizeof(uint16_t) : sizeof(float);
  Rows rows;
  for (size_t token = 0; token < sequence.size(); ++token) {
    for (size_t i = 0; i < encoder.width; ++i) {
      uint32_t bits = 0;
      std::memcpy(&bits, &embeddings.table[(sequence.ids[token] * encoder.width + i) * bytes],
                  bytes);
      rows.push_back(embeddings.halves ? gpu::Low(bits) : std::bit_cast<float>(bits));
      if (!embeddings.positions.empty()) {
        rows.back() += embeddings.positions[sequence.positions[token] * encoder.width + i];
      }
      if (embeddings.types.empty()) continue;
      rows.back() += embeddings.types[(token < sequence.second_type_begin ? 0 : encoder.width) + i];
    }
  }
  return rows;
}

Rows PlainNeighbours(const Rows& rows, size_t width, size_t taps) {
  Rows padded(taps / 2 * width);
  padded.insert(padded.end(), rows.begin(), rows.end());
  padded.resize(padded.size() + taps / 2 * width);
  Rows neighbours;
  for (size_t first = 0; first < rows.size(); first += width) {
    std::copy_n(&padded[first], taps * width, std::back_inserter(neighbours));
  }
  return neighbours;
}

Rows PlainAttention(const Rows& qkv, size_t heads, const nn::Layer& layer,
                    const nn::Sequence& sequence, bool apart) {
  const size_t width = qkv.size() / 3 / sequence.size() / heads;
  Rows context(qkv.size() / 3);
  InParallel(sequence.size() * heads, [&](size_t task) {
    const size_t query = task / heads;
    const size_t head = task % heads;
    const float* q = &qkv[task * 3 * width];
    std::vector<float> scores(sequence.size(), -INFINITY);
    for (size_t key = 0; key < sequence.size(); ++key) {
      const std::optional<ptrdiff_t> distance = Distance(sequence, query, key, apart);
      if (!distance) continue;
      const float* k = &qkv[((key * heads + head) * 3 + 1) * width];
      float score = std::inner_product(q, q + width, k, 0.0F);
      if (!layer.distances.empty()) {
        const kernels::DistanceTables& tables = layer.distances[head];
        score += DotColumn(q, tables.keys.strips, width, tables.reach, -*distance);
        score += DotColumn(k, tables.queries.strips, width, tables.reach, *distance);
        score /= std::numbers::sqrt3_v<float>;
      }
      scores[key] = score / std::sqrt(static_cast<float>(width));
    }
    const float highest = std::ranges::max(scores);
    float total = 0;
    for (float& score : scores) total += score = std::exp(score - highest);
    for (size_t key = 0; key < sequence.size(); ++key) {
      const float* v = &qkv[((key * heads + head) * 3 + 2) * width];
      for (size_t i = 0; i < width; ++i) context[task * width + i] += scores[key] / total * v[i];
    }
  });
  return context;
}

Rows OutputRows(const Rows& rows, const nn::Sequence& sequence) {
  const size_t width = rows.size() / sequence.size();
  Rows kept;
  for (const uint32_t token : sequence.outputs) {
    std::copy_n(&rows[token * width], width, std::back_inserter(kept));
  }
  return kept;
}

Rows PlainEncode(const nn::Encoder& encoder, const nn::Sequence& sequence) {
  const size_t width = encoder.width;
  const Rows embedded =
      PlainNorm(PlainEmbeddings(encoder, sequence), width, encoder.embeddings.norm);
  Rows state = embedded;
  Rows means;
  for (size_t index = 0; index < encoder.layers.size(); ++index) {
    const nn::Layer& layer = encoder.layers[index];
    const auto [begin, end] = sequence.pooled;
    for (const size_t pooled : nn::PooledLayers(encoder)) {
      for (size_t i = 0; i < width && pooled == index && end > 0; ++i) {
        double sum = 0;
        for (size_t token = begin; token < end; ++token) sum += state[token * width + i];
        means.push_back(static_cast<float>(sum / (end - begin)));
      }
    }
    const Rows context = PlainAttention(PlainProduct(state, layer.qkv), encoder.heads, layer,
                                        sequence, index < encoder.separate_layers);
    state = PlainNorm(Plus(PlainProduct(context, layer.attention_output), state), width,
                      layer.attention_norm);
    const Rows inner = PlainProduct(state, layer.ffn_up, encoder.activation);
    state = PlainNorm(Plus(PlainProduct(inner, layer.ffn_down), state), width, layer.output_norm);
    if (index > 0 || !encoder.convolution) continue;
    const nn::Convolution& convolution = *encoder.convolution;
    const Rows neighbours = PlainNeighbours(embedded, width, convolution.taps.depth / width);
    state =
        PlainNorm(Plus(PlainProduct(neighbours, convolution.taps, convolution.activation), state),
                  width, convolution.norm);
  }
  state = OutputRows(state, sequence);
  if (encoder.head.matrix.columns == 0) return state;
  if (encoder.head.norm) state = PlainNorm(state, width, *encoder.head.norm);
  Rows output = PlainProduct(state, encoder.head.matrix, encoder.head.activation);
  std::ranges::copy(means, output.begin());
  return output;
}

double RelativeError(std::span<const float> actual, std::span<const float> expected) {
  if (actual.size() != expected.size()) return NAN;
  double error = 0;
  double length = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    error += std::pow(actual[i] - expected[i], 2);
    length += std::pow(expected[i], 2);
  }
  return std::sqrt(error / length);
}

}  // namespace xiyi::testing
