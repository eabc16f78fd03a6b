#include "compute/nn/encoder.h"

#include <algorithm>
#include <numeric>

#include "compute/nn/separation.h"

namespace xiyi::nn {
namespace {

using kernels::AttentionPlan;
using kernels::Operand;
using kernels::Product;

// Large enough to be worth a task, and small enough to spread 32 tokens over several threads.
constexpr size_t kRowsPerTask = 8;

// One call of Encode. The residual stream stays in fp32; whatever produces the input of a product
// quantises it on the spot, while it is still in the first-level cache.
class BatchRun {
 public:
  BatchRun(kernels::Device& device, const Encoder& encoder, std::span<const Sequence* const> batch)
      : device_(device),
        kernels_(device.kernels),
        encoder_(encoder),
        width_(encoder.width),
        batch_(batch) {
    for (const Sequence* sequence : batch) tokens_ += sequence->size();
    state_ = Allocate<float>(tokens_ * width_).data();
    qkv_ = Allocate<float>(tokens_ * 3 * width_).data();
    all_tokens_ = tokens_;
  }

  Output Run(LabelStates& known) {
    const std::span<const SequenceView> whole = WholeSequences();
    const std::span layers(encoder_.layers);
    if (encoder_.separate_layers == 0) {
      Arrange(whole);
      Embed();
    } else {
      Separation separation(encoder_, batch_, known, device_.arena);
      Arrange(separation.pieces());
      Embed();
      RunLayers(layers.first(encoder_.separate_layers));
      // qkv_ is free between layers, so it serves as a temporary.
      std::copy_n(state_, tokens_ * width_, qkv_);
      separation.Join(qkv_, state_);
      Arrange(whole);
      StoreState(layers[encoder_.separate_layers]);
    }
    RunLayers(layers.subspan(encoder_.separate_layers));
    return RunHead();
  }

  std::array<std::vector<float>, 4> Trace(size_t layer, std::vector<float>& state) {
    const Layer& traced = encoder_.layers[layer];
    Arrange(WholeSequences());
    if (layer == 0) {
      Embed();
    } else {
      std::ranges::copy(state, state_);
      StoreState(traced);
    }
    std::vector<float> layer_input = RowsOf(InputOf(kQkv, traced.qkv));
    RunLayers({&traced, 1});
    state.assign(state_, state_ + tokens_ * width_);
    return {std::move(layer_input), RowsOf(InputOf(kAttentionOutput, traced.attention_output)),
            RowsOf(InputOf(kFfnUp, traced.ffn_up)), RowsOf(InputOf(kFfnDown, traced.ffn_down))};
  }

 private:
  enum LayerMatrix { kQkv, kAttentionOutput, kFfnUp, kFfnDown, kLayerMatrices };

  struct Member {
    const SequenceView* sequence;
    size_t first_token;
    size_t first_output;
    AttentionPlan all_queries{};
    AttentionPlan output_queries{};
    std::span<float> pooled{};
  };

  std::span<const SequenceView> WholeSequences() {
    const std::span<SequenceView> whole = Allocate<SequenceView>(batch_.size());
    std::ranges::transform(batch_, whole.begin(), &Sequence::view);
    return whole;
  }

  // All layers whose matrix `which` has this one's format share the memory.
  Operand InputOf(LayerMatrix which, const Matrix& matrix) {
    Operand& input = inputs_[which][matrix.format == kernels::WeightFormat::kFloats ? 0 : 1];
    if (input.values == nullptr) input = AllocateOperand(device_, matrix, all_tokens_);
    input.balance = matrix.balance;
    return input;
  }

  void StoreState(const Layer& next) {
    const Operand input = InputOf(kQkv, next.qkv);
    ForEachRow(tokens_, [&](size_t row) { kernels_.store(State(row), input, row, 0); });
  }

  // Copies the rows of an fp32 operand.
  std::vector<float> RowsOf(const Operand& operand) const {
    std::vector<float> rows;
    for (size_t row = 0; row < tokens_; ++row) {
      const auto* first = reinterpret_cast<const float*>(operand.values + row * operand.stride);
      rows.insert(rows.end(), first, first + operand.width);
    }
    return rows;
  }

  // Sets the sequences that the following layers compute, and plans their attention.
  void Arrange(std::span<const SequenceView> sequences) {
    members_ = Allocate<Member>(sequences.size());
    tokens_ = outputs_ = 0;
    for (size_t i = 0; i < sequences.size(); ++i) {
      members_[i] = {.sequence = &sequences[i], .first_token = tokens_, .first_output = outputs_};
      tokens_ += sequences[i].ids.size();
      outputs_ += sequences[i].outputs.size();
      if (sequences[i].pooled.end > 0) members_[i].pooled = Allocate<float>(kPooledRows * width_);
    }
    PlanAttention();
  }

  void RunLayers(std::span<const Layer> layers) {
    const std::optional<Convolution>& convolution = encoder_.convolution;
    for (const Layer& layer : layers) {
      const bool last = &layer == &encoder_.layers.back();
      const bool convolve = convolution && &layer == encoder_.layers.data();
      const Operand neighbours = convolve ? GatherNeighbours(convolution->taps) : Operand();
      const size_t rows = last ? outputs_ : tokens_;
      for (size_t row = 0; const size_t pooled : PooledLayers(encoder_)) {
        if (&layer == encoder_.layers.data() + pooled) Pool(row);
        ++row;
      }

      const Matrix* next_qkv = &layer != &layers.back() ? &(&layer + 1)->qkv : nullptr;
      const Operand input = InputOf(kQkv, layer.qkv);
      const Operand context = InputOf(kAttentionOutput, layer.attention_output);
      const Operand ffn_input = InputOf(kFfnUp, layer.ffn_up);
      const Operand ffn_hidden = InputOf(kFfnDown, layer.ffn_down);
      const Operand next_input = next_qkv != nullptr ? InputOf(kQkv, *next_qkv) : Operand();
      const Operand* next = next_qkv != nullptr ? &next_input : nullptr;

      const Product next_layer = {.input = next, .matrix = next_qkv};
      const Product ffn_down =
          Residual(ffn_hidden, layer.ffn_down, next != nullptr ? &next_layer : nullptr);
      const Product ffn_up = {.input = &ffn_input,
                              .matrix = &layer.ffn_up,
                              .activation = encoder_.activation,
                              .next = &ffn_hidden,
                              .following = &ffn_down};
      const Product output_projection = Residual(context, layer.attention_output, &ffn_up);
      const Product qkv = {
          .input = &input, .matrix = &layer.qkv, .output = qkv_, .following = &output_projection};

      Multiply(device_, qkv, tokens_);
      Attend(layer, last, context);
      if (last) KeepOutputRows();
      Multiply(device_, output_projection, rows);
      Normalize(layer.attention_norm, rows, &ffn_input);
      Multiply(device_, ffn_up, rows);
      Multiply(device_, ffn_down, rows);
      Normalize(layer.output_norm, rows, convolve ? nullptr : next);
      if (convolve) {
        Product taps = Residual(neighbours, convolution->taps, nullptr);
        taps.activation = convolution->activation;
        Multiply(device_, taps, rows);
        Normalize(convolution->norm, rows, next);
      }
    }
  }

  void Pool(size_t row) {
    for (const Member& member : members_) {
      if (member.pooled.empty()) continue;
      const std::span<float> mean = member.pooled.subspan(row * width_, width_);
      const auto [begin, end] = member.sequence->pooled;
      std::ranges::fill(mean, 0.0F);
      for (size_t token = begin; token < end; ++token) {
        std::ranges::transform(mean, State(member.first_token + token), mean.begin(), std::plus());
      }
      for (float& value : mean) value /= static_cast<float>(end - begin);
    }
  }

  template <typename T>
  std::span<T> Allocate(size_t count) {
    return {device_.arena.Allocate<T>(count), count};
  }

  std::span<float> State(size_t row) const { return {state_ + row * width_, width_}; }

  template <typename Body>
  void ForEachRow(size_t rows, const Body& body) {
    device_.pool.ParallelFor(CeilDiv(rows, kRowsPerTask), [&](size_t task, size_t /*thread*/) {
      const size_t end = std::min(rows, (task + 1) * kRowsPerTask);
      for (size_t row = task * kRowsPerTask; row < end; ++row) body(row);
    });
  }

  // Calls body(row, sequence, index within the sequence) for every token.
  template <typename Body>
  void ForEachToken(const Body& body) {
    ForEachRow(tokens_, [&](size_t row) {
      const Member& member = std::ranges::upper_bound(members_, row, {}, &Member::first_token)[-1];
      body(row, *member.sequence, row - member.first_token);
    });
  }

  void PlanAttention() {
    const std::span<uint32_t> every_token = Allocate<uint32_t>(tokens_);
    std::iota(every_token.begin(), every_token.end(), 0);
    const bool with_distances = !encoder_.layers.front().distances.empty();
    size_t longest = 0;
    for (Member& member : members_) {
      const SequenceView& sequence = *member.sequence;
      const auto plan = [&](std::span<const uint32_t> queries) {
        return kernels::PlanAttention(sequence.positions, sequence.segments, queries,
                                      device_.arena);
      };
      member.all_queries = plan(every_token.first(sequence.ids.size()));
      member.output_queries = plan(sequence.outputs);
      longest = std::max(longest, sequence.ids.size());
      kernel_scratch_ =
          std::max(kernel_scratch_,
                   kernels::AttentionScratch(member.all_queries, HeadWidth(), with_distances).size);
    }
    thread_scratch_ = kernel_scratch_ + longest * kernels::kMaxBlock;
    scratch_ = Allocate<float>(device_.pool.size() * thread_scratch_).data();
  }

  size_t HeadWidth() const { return width_ / encoder_.heads; }

  void Embed() {
    const Embeddings& embeddings = encoder_.embeddings;
    // Embeddings are read on the calling thread, since reading can throw and the pool's tasks must
    // not.
    const size_t row_bytes = width_ * (embeddings.halves ? sizeof(uint16_t) : sizeof(float));
    const std::span<uint16_t> halves = Allocate<uint16_t>(embeddings.halves ? tokens_ * width_ : 0);
    char* next = embeddings.halves ? reinterpret_cast<char*>(halves.data())
                                   : reinterpret_cast<char*>(state_);
    for (const Member& member : members_) {
      for (const int32_t id : member.sequence->ids) {
        embeddings.file->Copy(embeddings.table.substr(id * row_bytes, row_bytes), next);
        next += row_bytes;
      }
    }
    const Operand input = InputOf(kQkv, encoder_.layers.front().qkv);
    ForEachToken([&](size_t row, const SequenceView& sequence, size_t token) {
      const std::span<float> state = State(row);
      if (embeddings.halves)
        kernels_.widen_halves(halves.subspan(row * width_, width_), state.data());
      if (!embeddings.types.empty()) {
        const float* type = &embeddings.types[token < sequence.second_type_begin ? 0 : width_];
        for (size_t i = 0; i < width_; ++i) state[i] += type[i];
      }
      if (!embeddings.positions.empty()) {
        const float* position = &embeddings.positions[sequence.positions[token] * width_];
        for (size_t i = 0; i < width_; ++i) state[i] += position[i];
      }
      kernels_.layer_norm(state, embeddings.norm, state.data());
      kernels_.store(state, input, row, 0);
    });
  }

  // The convolution's input. It reads zeros beyond a sequence's ends, never another sequence.
  Operand GatherNeighbours(const Matrix& taps) {
    const Operand neighbours = AllocateOperand(device_, taps, tokens_);
    const std::span<float> zeros = Allocate<float>(width_);
    std::ranges::fill(zeros, 0.0F);
    const size_t count = taps.depth / width_;
    ForEachToken([&](size_t row, const SequenceView& sequence, size_t token) {
      for (size_t tap = 0; tap < count; ++tap) {
        const bool inside =
            token + tap >= count / 2 && token + tap - count / 2 < sequence.ids.size();
        kernels_.store(inside ? State(row + tap - count / 2) : zeros, neighbours, row,
                       tap * width_);
      }
    });
    return neighbours;
  }

  void Attend(const Layer& layer, bool outputs_only, const Operand& output) {
    const size_t head_width = HeadWidth();
    // A task computes as many heads as fill one block of the output, and quantises it.
    const size_t block = std::max(output.block, head_width);
    const bool shorts =
        layer.qkv.format != kernels::WeightFormat::kFloats && kernels::FitsShorts(head_width);
    // Tasks run through the sequences first, which share a head's distance tables.
    device_.pool.ParallelFor(width_ / block * members_.size(), [&](size_t task, size_t thread) {
      const Member& member = members_[task % members_.size()];
      const size_t column = task / members_.size() * block;
      float* scratch = scratch_ + thread * thread_scratch_;
      float* context = scratch + kernel_scratch_;
      for (size_t offset = 0; offset < block; offset += head_width) {
        kernels_.attend({.plan = outputs_only ? &member.output_queries : &member.all_queries,
                         .width = head_width,
                         .qkv = qkv_ + 3 * (member.first_token * width_ + column + offset),
                         .qkv_stride = 3 * width_,
                         .distances = layer.distances.empty()
                                          ? kernels::DistanceTables()
                                          : layer.distances[(column + offset) / head_width],
                         .shorts = shorts,
                         .output = context + offset,
                         .output_stride = block,
                         .scratch = scratch});
      }
      const size_t first = outputs_only ? member.first_output : member.first_token;
      const size_t rows =
          outputs_only ? member.sequence->outputs.size() : member.sequence->ids.size();
      for (size_t row = 0; row < rows; ++row) {
        kernels_.store({context + row * block, block}, output, first + row, column);
      }
    });
  }

  // Compacts the output tokens' states to the front. Rows only move towards the front, so none is
  // overwritten before it is copied.
  void KeepOutputRows() {
    size_t row = 0;
    for (const Member& member : members_) {
      for (const uint32_t token : member.sequence->outputs) {
        const size_t from = member.first_token + token;
        if (from != row) std::ranges::copy(State(from), State(row).data());
        ++row;
      }
    }
  }

  // A product that is added to the state.
  Product Residual(const Operand& input, const Matrix& matrix, const Product* following) const {
    return {.input = &input,
            .matrix = &matrix,
            .residual = state_,
            .output = state_,
            .following = following};
  }

  void Normalize(const Norm& norm, size_t rows, const Operand* next) {
    ForEachRow(rows, [&](size_t row) {
      kernels_.layer_norm(State(row), norm, State(row).data());
      if (next != nullptr) kernels_.store(State(row), *next, row, 0);
    });
  }

  Output RunHead() {
    const Head& head = encoder_.head;
    if (head.matrix.columns == 0) return {state_, width_};
    const Operand input = AllocateOperand(device_, head.matrix, outputs_);
    ForEachRow(outputs_, [&](size_t row) {
      if (head.norm) kernels_.layer_norm(State(row), *head.norm, State(row).data());
      kernels_.store(State(row), input, row, 0);
    });
    const Output output{Allocate<float>(outputs_ * head.matrix.columns).data(),
                        head.matrix.columns};
    Multiply(device_,
             {.input = &input,
              .matrix = &head.matrix,
              .activation = head.activation,
              .output = output.first},
             outputs_);
    for (const Member& member : members_) {
      std::ranges::copy(member.pooled, output.From(member.first_output).first);
    }
    return output;
  }

  kernels::Device& device_;
  const kernels::Kernels& kernels_;
  const Encoder& encoder_;
  size_t width_;
  std::span<const Sequence* const> batch_;
  std::span<Member> members_;
  size_t tokens_ = 0;
  size_t outputs_ = 0;
  size_t all_tokens_ = 0;

  float* state_ = nullptr;
  float* qkv_ = nullptr;
  std::array<std::array<Operand, 2>, kLayerMatrices> inputs_{};

  // For each thread: the attention kernel's scratch, then one block of context rows. In floats.
  float* scratch_ = nullptr;
  size_t kernel_scratch_ = 0;
  size_t thread_scratch_ = 0;
};

}  // namespace

Output Encode(kernels::Device& device, const Encoder& encoder,
              std::span<const Sequence* const> batch, LabelStates& known) {
  device.arena.Reset();
  return BatchRun(device, encoder, batch).Run(known);
}

std::array<std::vector<float>, 4> TraceLayer(kernels::Device& device, const Encoder& encoder,
                                             size_t layer, std::span<const Sequence> batch,
                                             std::vector<float>& state) {
  std::vector<const Sequence*> pointers;
  for (const Sequence& sequence : batch) pointers.push_back(&sequence);
  device.arena.Reset();
  return BatchRun(device, encoder, pointers).Trace(layer, state);
}

}  // namespace xiyi::nn
