#include "compute/gpu/worker.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace xiyi::gpu {
namespace {

// The byte offsets of the scratch buffers. They are reused, so that a batch stays in the GPU's
// cache.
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
    // Half of a row a token is enough, since a sequence that pools two rows has at least four.
    means = take(encoder.width * sizeof(float) / 2);
  }

  size_t size = 0;
  size_t state;
  size_t spare;   // A product's output, which then becomes the next state.
  size_t narrow;  // The state in fp16, or the attention output.
  size_t wide;    // q, k and v, or the FFN's hidden activations.
  size_t neighbours;
  size_t means;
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
    means_ = reinterpret_cast<float*>(scratch + layout.means);
  }

  void Run(const Batch& batch, float* output) {
    device_.Queue(Embed{batch.tokens, rows_, width_, weights_.embeddings,
                        encoder_.embeddings.halves, weights_.types, weights_.positions,
                        MaskOf(0, batch).positions, weights_.embedding_norm,
                        State{state_, narrow_}});
    if (encoder_.convolution) {
      device_.Queue(GatherNeighbours{batch.tokens, rows_, width_, weights_.taps.depth / width_,
                                     narrow_, neighbours_});
    }
    for (size_t layer = 0; layer < weights_.layers.size(); ++layer) {
      for (size_t row = 0; const size_t pooled : nn::PooledLayers(encoder_)) {
        if (layer == pooled && batch.pooled_count > 0) {
          device_.Queue(
              Average{batch.pooled, batch.pooled_count, width_, state_, means_ + row * width_});
        }
        ++row;
      }
      RunLayer(layer, batch, output);
      if (layer == 0 && encoder_.convolution) {
        AddToState(neighbours_, weights_.taps, weights_.convolution_norm, nullptr,
                   encoder_.convolution->activation);
      }
    }
    if (weights_.head.columns == 0) return;
    if (encoder_.head.norm) {
      device_.Queue(Normalize{State{state_, narrow_}, rows_, width_, weights_.head_norm});
    }
    MultiplyInto(output, narrow_, weights_.head);
    device_.Queue(Activate{output, rows_, weights_.head.columns, weights_.head.bias,
                           encoder_.head.activation});
    if (batch.pooled_count == 0) return;
    const int rows = batch.pooled_count * static_cast<int>(nn::kPooledRows);
    device_.Queue(Average{batch.pooled_outputs, rows, width_, means_, output});
  }

  void RunProducts(float* output) {
    const Replica::Layer& layer = weights_.layers.front();
    ProjectToFp16(layer.qkv);
    ProjectToFp16(layer.ffn_up);
    MultiplyInto(spare_, narrow_, layer.attention_output);
    MultiplyInto(spare_, wide_, layer.ffn_down);
    if (encoder_.convolution) MultiplyInto(spare_, neighbours_, weights_.taps);
    if (weights_.head.columns > 0) MultiplyInto(output, narrow_, weights_.head);
  }

 private:
  const AttentionMask& MaskOf(size_t layer, const Batch& batch) const {
    return layer < encoder_.separate_layers ? batch.separate_mask : batch.joint_mask;
  }

  void RunLayer(size_t index, const Batch& batch, float* output) {
    const Replica::Layer& layer = weights_.layers[index];
    const auto heads = static_cast<int>(encoder_.heads);
    const bool last = index + 1 == weights_.layers.size();

    ProjectToFp16(layer.qkv);
    device_.Queue(Attend{last ? batch.outputs : MaskOf(index, batch), heads, width_ / heads, wide_,
                         layer.distances, layer.reach, narrow_});
    if (last) rows_ = batch.output_count;
    AddToState(narrow_, layer.attention_output, layer.attention_norm,
               last ? batch.output_tokens : nullptr);
    ProjectToFp16(layer.ffn_up);
    device_.Queue(ActivateHalves{wide_, static_cast<int64_t>(rows_) * layer.ffn_up.columns,
                                 encoder_.activation});
    // With no head, the last states are the output.
    if (last && weights_.head.columns == 0) spare_ = output;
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

  // Adds a product to the residual stream and normalises it. DeBERTa's largest values occur here,
  // so the product is in fp32.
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
  float* means_;
};

// The scratch memory that QueueForward needs for this many tokens.
size_t ScratchBytes(const nn::Encoder& encoder, size_t tokens) {
  return Layout(encoder, tokens).size;
}

// Queues the whole encoder. `output` gets the batch's rows of output, and has room for whole
// groups of kRowGroup.
void QueueForward(Device& device, const nn::Encoder& encoder, const Replica& weights,
                  const Batch& batch, std::byte* scratch, float* output) {
  Forward(device, encoder, weights, batch.token_count, scratch).Run(batch, output);
}

// Runs each matmul at many sizes up to `tokens`, on arbitrary data. cuBLASLt loads a kernel when a
// size first needs it, and no request should wait for that.
void QueueWarmUp(Device& device, const nn::Encoder& encoder, const Replica& weights, size_t tokens,
                 std::byte* scratch, float* output) {
  for (size_t rows = kRowGroup; rows <= tokens; rows += RoundUp(rows / 8, kRowGroup)) {
    Forward(device, encoder, weights, rows, scratch).RunProducts(output);
  }
}

// A BatchPlan needs about 50 bytes a token, unless its sequences are long and have very many
// labels.
constexpr size_t kPlanBytesOfAToken = 128;

size_t OutputWidth(const nn::Encoder& encoder) {
  return encoder.head.matrix.columns > 0 ? encoder.head.matrix.columns : encoder.width;
}

size_t RowBytes(const nn::Encoder& encoder) { return OutputWidth(encoder) * sizeof(float); }

// How many of the first sequences make a batch: at least one.
size_t CountWithin(std::span<const nn::Sequence* const> batch, size_t most_tokens) {
  size_t count = 1;
  for (size_t tokens = batch[0]->size(); count < batch.size(); ++count) {
    tokens += batch[count]->size();
    if (tokens > most_tokens) break;
  }
  return count;
}

}  // namespace

Worker::Worker(std::shared_ptr<Device> device, size_t batch_tokens)
    : device_(std::move(device)),
      replicator_(device_),
      batch_tokens_(batch_tokens),
      scratch_(device_, Memory::kDevice) {}

void Worker::Load(nn::Encoder& encoder, const Replicator::NameOf& name_of) {
  encoder.replicas.push_back(replicator_.Replicate(encoder, name_of, queue_));
}

const Replica& Worker::WeightsOf(const nn::Encoder& encoder) const {
  for (const auto& any : encoder.replicas) {
    const auto& replica = static_cast<const Replica&>(*any);
    if (replica.device == device_.get()) return replica;
  }
  throw Error(ErrorCode::kInternal, "the model was not loaded on " + device_->name());
}

bool Worker::Shrink(size_t tokens) {
  if (tokens <= kRowGroup) return false;
  const MutexLock lock(queue_);
  // Another feeder may have run out at the same time.
  if (batch_tokens_ == tokens) {
    batch_tokens_ = RoundUp(tokens / 2, kRowGroup);
    scratch_.Release();
  }
  return true;
}

Feeder::Feeder(Worker& worker)
    : worker_(worker),
      device_(*worker.device_),
      channel_(device_.OpenChannel()),
      host_input_(worker.device_, Memory::kPinned),
      input_(worker.device_, Memory::kDevice),
      output_(worker.device_, Memory::kDevice),
      host_output_(worker.device_, Memory::kPinned) {}

// Calls attempt(tokens), and halves the worker's batch size each time memory runs out. If a single
// sequence of `fewest_tokens` does not fit, it throws and leaves the batch size alone.
template <typename Attempt>
void Feeder::ShrinkUntilItFits(size_t fewest_tokens, const Attempt& attempt) {
  for (;;) {
    const size_t tokens = worker_.batch_tokens();
    try {
      return attempt(std::max(tokens, fewest_tokens));
    } catch (const OutOfMemory&) {
      input_.Release();
      output_.Release();
      if (fewest_tokens >= tokens || !worker_.Shrink(tokens)) throw;
    }
  }
}

void Feeder::Reserve(const nn::Encoder& encoder, size_t tokens, size_t plan_bytes) {
  const size_t input_bytes = std::max(tokens * kPlanBytesOfAToken, plan_bytes);
  host_input_.Reserve(input_bytes);
  input_.Reserve(input_bytes);
  output_.Reserve(RoundUp(tokens, kRowGroup) * RowBytes(encoder));
}

// Calls queue(scratch) under the GPU's queue lock, and waits for the work. It waits after a failure
// too, since copies in flight use this feeder's buffers.
template <typename Queue>
void Feeder::QueueAndWait(const nn::Encoder& encoder, size_t tokens, const Queue& queue) {
  try {
    const MutexLock lock(worker_.queue_);
    worker_.scratch_.Reserve(ScratchBytes(encoder, tokens));
    queue(worker_.scratch_.As<std::byte>());
  } catch (...) {
    static_cast<void>(channel_->Fetch(nullptr, nullptr, 0));
    static_cast<void>(channel_->Wait());
    throw;
  }
  device_.Check(channel_->Wait());
}

void Feeder::Prepare(const nn::Encoder& encoder) {
  ShrinkUntilItFits(0, [&](size_t tokens) {
    Reserve(encoder, tokens, 0);
    QueueAndWait(encoder, tokens, [&](std::byte* scratch) {
      QueueWarmUp(device_, encoder, worker_.WeightsOf(encoder), tokens, scratch,
                  output_.As<float>());
      device_.Check(channel_->Fetch(nullptr, nullptr, 0));
    });
    host_output_.Reserve(tokens * RowBytes(encoder));
  });
}

void Feeder::Run(const nn::Encoder& encoder, size_t tokens, float* output) {
  Reserve(encoder, tokens, plan_.bytes());
  const Batch batch = plan_.Write(host_input_.As<std::byte>(), input_.As<std::byte>());
  QueueAndWait(encoder, tokens, [&](std::byte* scratch) {
    device_.Check(channel_->Send(input_.As<void>(), host_input_.As<void>(), plan_.bytes()));
    QueueForward(device_, encoder, worker_.WeightsOf(encoder), batch, scratch, output_.As<float>());
    device_.Check(channel_->Fetch(output, output_.As<void>(), plan_.outputs() * RowBytes(encoder)));
  });
}

nn::Output Feeder::Encode(const nn::Encoder& encoder, std::span<const nn::Sequence* const> batch) {
  size_t rows = 0;
  for (const nn::Sequence* sequence : batch) rows += sequence->outputs.size();
  host_output_.Reserve(rows * RowBytes(encoder));
  const nn::Output output{host_output_.As<float>(), OutputWidth(encoder)};

  for (nn::Output next = output; !batch.empty(); next = next.From(plan_.outputs())) {
    ShrinkUntilItFits(batch[0]->size(), [&](size_t tokens) {
      const size_t count = CountWithin(batch, tokens);
      plan_.Make(batch.first(count), encoder.separate_layers > 0);
      Run(encoder, tokens, next.first);
      batch = batch.subspan(count);
    });
  }
  // LayerNorm and the head spread an overflow over the whole row, so checking one value is enough.
  for (size_t row = 0; row < rows; ++row) {
    if (std::isfinite(output[row][0])) continue;
    throw Error(ErrorCode::kModel, "this text overflows half precision on " + device_.name() +
                                       "; the CPU can analyse it");
  }
  return output;
}

}  // namespace xiyi::gpu
