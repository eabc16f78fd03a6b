#include "compute/nn/decoder.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace xiyi::nn {
namespace {

using kernels::Operand;
using kernels::Product;

// One call of Decode. The residual stream, norms and attention are in fp32.
class Step {
 public:
  Step(kernels::Device& device, const kernels::DecodingKernels& kernels, const Decoder& decoder,
       std::span<const Feed> batch)
      : device_(device), kernels_(kernels), decoder_(decoder), shape_(decoder.shape) {
    size_t count = 0;
    for (const Feed& feed : batch) count += feed.ids.size();
    tokens_ = {device.arena.Allocate<Token>(count), count};
    Token* next = tokens_.data();
    for (const Feed& feed : batch) {
      for (size_t i = 0; i < feed.ids.size(); ++i, ++next) {
        *next = {feed.ids[i], feed.position + i, feed.pages,
                 static_cast<size_t>(next - tokens_.data()),
                 i + feed.logit_rows >= feed.ids.size()};
        longest_ = std::max(longest_, RoundUp(next->position + 1, kernels::kPageTokens));
      }
    }
    const Decoder::Layer& layer = decoder.layers.front();
    state_ = Floats(count * shape_.width);
    wide_ = Floats(count * std::max(layer.qkv.columns, layer.ffn_gate_up.columns));
    narrow_ = Floats(count * std::max(shape_.width, layer.attention_output.depth));
    rope_table_ = Floats(count * shape_.head_width);
    scores_ = Floats(device.pool.size() * GqaGroupSize() * longest_);
    all_tokens_ = count;
  }

  Output Run() {
    Embed();
    for (const Decoder::Layer& layer : decoder_.layers) RunLayer(layer);
    const Output logits{Floats(tokens_.size() * decoder_.head.columns), decoder_.head.columns};
    const Operand& input = InputOf(decoder_.head);
    Normalize(decoder_.final_norm, input);
    Multiply(device_, {.input = &input, .matrix = &decoder_.head, .output = logits.first},
             tokens_.size());
    return logits;
  }

 private:
  struct Token {
    int32_t id;
    size_t position;
    std::byte* const* pages;
    size_t qkv_row;
    bool wants_logits;
  };

  float* Floats(size_t count) { return device_.arena.Allocate<float>(count); }
  std::span<float> State(size_t row) const { return {state_ + row * shape_.width, shape_.width}; }
  // How many query heads share one KV head.
  size_t GqaGroupSize() const { return shape_.heads / shape_.kv_heads; }

  template <typename Body>
  void ForEachRow(const Body& body) {
    device_.pool.ParallelFor(tokens_.size(), [&](size_t row, size_t /*thread*/) { body(row); });
  }

  // Embeddings are read on the calling thread, since reading can throw and the pool's tasks must
  // not.
  void Embed() {
    using Element = Decoder::Element;
    const Element element = decoder_.embedding_element;
    const size_t together = element == Element::kBlock ? kernels::kStripColumns : 1;
    size_t bytes = shape_.width * (element == Element::kFloat ? sizeof(float) : sizeof(uint16_t));
    if (element == Element::kBlock)
      bytes = kernels::StripBytes(decoder_.embedding_bits, shape_.width);
    const std::span words(device_.arena.Allocate<uint16_t>(bytes / 2), bytes / 2);
    for (size_t row = 0; row < tokens_.size(); ++row) {
      const size_t id = tokens_[row].id;
      float* state = State(row).data();
      decoder_.file->Copy(decoder_.embeddings.substr(id / together * bytes, bytes),
                          element == Element::kFloat ? static_cast<void*>(state) : words.data());
      if (element == Element::kHalf) {
        device_.kernels.widen_halves(words, state);
      } else if (element == Element::kBrainFloat) {
        std::ranges::transform(words, state,
                               [](uint32_t bits) { return std::bit_cast<float>(bits << 16); });
      } else if (element == Element::kBlock) {
        kernels::ReadColumn(std::as_bytes(words).data(), decoder_.embedding_bits, id % together,
                            State(row));
      }
    }
    ForEachRow([&](size_t row) {
      float* rope = rope_table_ + row * shape_.head_width;
      for (const float frequency : decoder_.frequencies) {
        const float angle = static_cast<float>(tokens_[row].position) * frequency;
        rope[decoder_.frequencies.size()] = std::sin(angle);
        *rope++ = std::cos(angle);
      }
    });
  }

  void RunLayer(const Decoder::Layer& layer) {
    const bool last = &layer == &decoder_.layers.back();
    const auto added = [&](const kernels::Matrix& matrix, const Product& then) {
      return Product{.input = &InputOf(matrix),
                     .matrix = &matrix,
                     .residual = state_,
                     .output = state_,
                     .following = &then};
    };
    const auto widened = [&](const kernels::Matrix& matrix, const Product* then) {
      return Product{
          .input = &InputOf(matrix), .matrix = &matrix, .output = wide_, .following = then};
    };
    const Product next = widened(last ? decoder_.head : (&layer + 1)->qkv, nullptr);
    const Product ffn_down = added(layer.ffn_down, next);
    const Product ffn_gate_up = widened(layer.ffn_gate_up, &ffn_down);
    const Product output_projection = added(layer.attention_output, ffn_gate_up);

    Normalize(layer.attention_norm, InputOf(layer.qkv));
    Multiply(device_, widened(layer.qkv, &output_projection), tokens_.size());
    WriteKvCache(layer);
    if (last) KeepRowsForLogits();
    Attend(layer, *output_projection.input);
    Multiply(device_, output_projection, tokens_.size());
    Normalize(layer.ffn_norm, *ffn_gate_up.input);
    Multiply(device_, ffn_gate_up, tokens_.size());
    ForEachRow([&](size_t row) {
      const std::span gate(wide_ + row * layer.ffn_gate_up.columns, shape_.ffn_width);
      kernels_.swiglu(gate, gate.data() + gate.size());
      device_.kernels.store(gate, *ffn_down.input, row, 0);
    });
    Multiply(device_, ffn_down, tokens_.size());
  }

  // A decoder's matrices have no Balance of their own, so one operand serves all with the same
  // format and depth.
  const Operand& InputOf(const kernels::Matrix& matrix) {
    Operand& input = *std::ranges::find_if(inputs_, [&](const Operand& known) {
      return known.width == 0 || (known.width == matrix.depth && known.format == matrix.format);
    });
    if (input.width == 0) input = AllocateOperand(device_, matrix, all_tokens_);
    return input;
  }

  void Normalize(const float* gain, const Operand& input) {
    ForEachRow([&](size_t row) {
      const std::span normed(narrow_ + row * shape_.width, shape_.width);
      kernels_.rms_norm(State(row), gain, shape_.epsilon, normed.data());
      device_.kernels.store(normed, input, row, 0);
    });
  }

  void ApplyRope(float* head, size_t row, const float* gain) const {
    const size_t half = shape_.head_width / 2;
    const float* cosines = rope_table_ + row * shape_.head_width;
    const float* sines = cosines + half;
    for (size_t i = 0; i < half; ++i) {
      const float first = head[i];
      head[i] = first * cosines[i] - head[half + i] * sines[i];
      head[half + i] = head[half + i] * cosines[i] + first * sines[i];
    }
    if (gain != nullptr) kernels_.rms_norm({head, shape_.head_width}, gain, shape_.epsilon, head);
  }

  kernels::PagedHead HeadOf(const Decoder::Layer& layer, size_t head, const Token& token) const {
    const size_t index = (&layer - decoder_.layers.data()) * shape_.kv_heads + head;
    return {token.pages, index * kernels::PagedHead::Bytes(shape_.head_width, shape_.fp16_kv_cache),
            shape_.head_width, shape_.fp16_kv_cache};
  }

  // Calls body(row, KV head, thread). Neighbouring tasks use the same cache lines of a page.
  template <typename Body>
  void ForEachHead(const Body& body) {
    device_.pool.ParallelFor(shape_.kv_heads * tokens_.size(), [&](size_t task, size_t thread) {
      body(task % tokens_.size(), task / tokens_.size(), thread);
    });
  }

  void WriteKvCache(const Decoder::Layer& layer) {
    ForEachHead([&](size_t row, size_t head, size_t /*thread*/) {
      float* key = wide_ + row * layer.qkv.columns + shape_.KeyColumn() + head * shape_.head_width;
      ApplyRope(key, row, layer.key_norm);
      kernels_.write_kv(HeadOf(layer, head, tokens_[row]), tokens_[row].position, key,
                        key + shape_.ValueColumn() - shape_.KeyColumn());
    });
  }

  // Drops the tokens that need no logits, since the rest of the last layer is unused for them.
  void KeepRowsForLogits() {
    size_t kept = 0;
    for (size_t row = 0; row < tokens_.size(); ++row) {
      if (!tokens_[row].wants_logits) continue;
      if (row != kept) std::ranges::copy(State(row), State(kept).data());
      tokens_[kept++] = tokens_[row];
    }
    tokens_ = tokens_.first(kept);
  }

  void Attend(const Decoder::Layer& layer, const Operand& context) {
    const size_t size = GqaGroupSize() * shape_.head_width;
    const size_t width = context.width;
    ForEachHead([&](size_t row, size_t head, size_t thread) {
      const Token& token = tokens_[row];
      const std::span queries(wide_ + token.qkv_row * layer.qkv.columns + head * size, size);
      for (size_t at = 0; at < size; at += shape_.head_width) {
        ApplyRope(&queries[at], token.qkv_row, layer.query_norm);
      }
      kernels_.attend(HeadOf(layer, head, token), token.position + 1, queries,
                      scores_ + thread * GqaGroupSize() * longest_,
                      narrow_ + row * width + head * size);
    });
    ForEachRow([&](size_t row) {
      device_.kernels.store({narrow_ + row * width, width}, context, row, 0);
    });
  }

  kernels::Device& device_;
  const kernels::DecodingKernels& kernels_;
  const Decoder& decoder_;
  const DecoderShape& shape_;
  std::span<Token> tokens_;
  size_t all_tokens_ = 0;
  size_t longest_ = 0;

  float* state_;
  float* wide_;        // q, k and v, or the FFN's gate and up projections.
  float* narrow_;      // The normalised state, or the attention output.
  float* rope_table_;  // RoPE's cosines and then sines, for each token.
  float* scores_;
  std::array<Operand, 9> inputs_{};  // For three formats and three depths.
};

}  // namespace

Output Decode(kernels::Device& device, const kernels::DecodingKernels& kernels,
              const Decoder& decoder, std::span<const Feed> batch) {
  device.arena.Reset();
  return Step(device, kernels, decoder, batch).Run();
}

}  // namespace xiyi::nn
