#include "gpu/forward.h"

#include <algorithm>
#include <utility>

namespace xiyi::gpu {
namespace {

// Where the buffers lie, in bytes. They are few, so that a batch stays in the card's cache.
struct Layout {
  Layout(const nn::Encoder& encoder, size_t tokens) {
    const auto take = [&, rows = RoundUp(tokens, kRowGroup)](size_t row_bytes) {
      return std::exchange(size, size + rows * row_bytes);
    };
    const size_t inner = encoder.layers.front().ffn_up.columns;
    state = take(encoder.width * sizeof(float));
    spare = take(encoder.width * sizeof(float));
    narrow = take(encoder.width * sizeof(Half));
    wide = take(std::max(3 * encoder.width, inner) * sizeof(Half));
    neighbours = take(encoder.convolution ? encoder.convolution->taps.depth * sizeof(Half) : 0);
  }

  size_t size = 0;
  size_t state;
  size_t spare;   // What is added to the state, and then the next state.
  size_t narrow;  // The state in halves, or the attention's context.
  size_t wide;    // q, k and v, or the feed-forward's inner values.
  size_t neighbours;
};

class Forward {
 public:
  Forward(Device& device, const nn::Encoder& encoder, const Replica& weights, size_t tokens,
          std::byte* scratch)
      : device_(device),
        encoder_(encoder),
        weights_(weights),
        width_(static_cast<int>(encoder.width)),
        rows_(static_cast<int>(tokens)) {
    const Layout layout(encoder, tokens);
    state_ = reinterpret_cast<float*>(scratch + layout.state);
    spare_ = reinterpret_cast<float*>(scratch + layout.spare);
    narrow_ = reinterpret_cast<Half*>(scratch + layout.narrow);
    wide_ = reinterpret_cast<Half*>(scratch + layout.wide);
    neighbours_ = reinterpret_cast<Half*>(scratch + layout.neighbours);
  }

  void Run(const Batch& batch, float* output) {
    device_.Queue(Embed{batch.tokens, rows_, width_, weights_.embeddings,
                        encoder_.embeddings.halves, weights_.types, weights_.embedding_norm,
                        State{state_, narrow_}});
    if (encoder_.convolution) {
      device_.Queue(GatherNeighbours{batch.tokens, rows_, width_, weights_.taps.depth / width_,
                                     narrow_, neighbours_});
    }
    for (size_t layer = 0; layer < weights_.layers.size(); ++layer) {
      RunLayer(layer, batch);
      if (layer == 0 && encoder_.convolution) {
        AddToState(neighbours_, weights_.taps, weights_.convolution_norm, nullptr,
                   encoder_.convolution->activation);
      }
    }
    if (encoder_.head.norm) {
      device_.Queue(Normalize{State{state_, narrow_}, rows_, width_, weights_.head_norm});
    }
    MultiplyInto(output, narrow_, weights_.head);
    device_.Queue(Activate{output, rows_, weights_.head.columns, weights_.head.bias,
                           encoder_.head.activation});
  }

  void RunProducts(float* output) {
    const Replica::Layer& layer = weights_.layers.front();
    ProjectToFp16(layer.qkv);
    ProjectToFp16(layer.ffn_up);
    MultiplyInto(spare_, narrow_, layer.attention_output);
    MultiplyInto(spare_, wide_, layer.ffn_down);
    if (encoder_.convolution) MultiplyInto(spare_, neighbours_, weights_.taps);
    MultiplyInto(output, narrow_, weights_.head);
  }

 private:
  void RunLayer(size_t index, const Batch& batch) {
    const Replica::Layer& layer = weights_.layers[index];
    const std::vector<kernels::DistanceTables>& tables = encoder_.layers[index].distances;
    const auto heads = static_cast<int>(tables.size());
    const bool last = index + 1 == weights_.layers.size();
    const AttentionMask& all = index < encoder_.separate_layers ? batch.separate_mask : batch.joint_mask;

    ProjectToFp16(layer.qkv);
    device_.Queue(Attend{last ? batch.outputs : all, heads, width_ / heads, wide_, layer.distances,
                         static_cast<int>(tables.front().reach), narrow_});
    if (last) rows_ = batch.output_count;
    AddToState(narrow_, layer.attention_output, layer.attention_norm,
               last ? batch.output_tokens : nullptr);
    ProjectToFp16(layer.ffn_up);
    device_.Queue(Gelu{wide_, static_cast<int64_t>(rows_) * layer.ffn_up.columns});
    AddToState(wide_, layer.ffn_down, layer.output_norm, nullptr);
  }

  void ProjectToFp16(const Matrix& matrix) {
    device_.Queue(Multiply{narrow_, rows_, matrix.weights, matrix.columns, matrix.depth,
                           matrix.half_bias, wide_});
  }

  // Without the bias.
  void MultiplyInto(float* output, const Half* input, const Matrix& matrix) {
    device_.Queue(Multiply{.input = input,
                           .rows = rows_,
                           .weights = matrix.weights,
                           .columns = matrix.columns,
                           .depth = matrix.depth,
                           .floats = output});
  }

  // DeBERTa's largest values are in these products, so they are never in halves.
  void AddToState(const Half* input, const Matrix& matrix, const Norm& norm, const int32_t* kept,
                  Activation activation = Activation::kNone) {
    MultiplyInto(spare_, input, matrix);
    device_.Queue(Normalize{State{spare_, narrow_}, rows_, width_, norm, matrix.bias, activation,
                            state_, kept});
    std::swap(state_, spare_);
  }

  Device& device_;
  const nn::Encoder& encoder_;
  const Replica& weights_;
  const int width_;
  int rows_;
  float* state_;
  float* spare_;
  Half* narrow_;
  Half* wide_;
  Half* neighbours_;
};

}  // namespace

size_t ScratchBytes(const nn::Encoder& encoder, size_t tokens) {
  return Layout(encoder, tokens).size;
}

void QueueForward(Device& device, const nn::Encoder& encoder, const Replica& weights,
                  const Batch& batch, std::byte* scratch, float* output) {
  Forward(device, encoder, weights, batch.token_count, scratch).Run(batch, output);
}

void QueueWarmUp(Device& device, const nn::Encoder& encoder, const Replica& weights, size_t tokens,
                 std::byte* scratch, float* output) {
  for (size_t rows = kRowGroup; rows <= tokens; rows += RoundUp(rows / 8, kRowGroup)) {
    Forward(device, encoder, weights, rows, scratch).RunProducts(output);
  }
}

}  // namespace xiyi::gpu
