#include "gpu/checks.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>

#include "compute/cuda/warp_host.h"

namespace xiyi::testing {
namespace {

using gpu::Half;
using nn::Activation;

constexpr double kInFloats = 1e-5;
// Rounding to a half errs by 2e-4 on average.
constexpr double kInHalves = 1e-3;
constexpr double kWholeEncoder = 5e-3;

constexpr std::array kActivations = {Activation::kNone, Activation::kGelu, Activation::kTanh,
                                     Activation::kRelu};

std::vector<const nn::Sequence*> Pointers(std::span<const nn::Sequence> sequences) {
  std::vector<const nn::Sequence*> pointers;
  for (const nn::Sequence& sequence : sequences) pointers.push_back(&sequence);
  return pointers;
}

Rows Joined(const std::vector<Rows>& parts) {
  Rows rows;
  for (const Rows& part : parts) rows.insert(rows.end(), part.begin(), part.end());
  return rows;
}

Finding Compared(std::string what, const Rows& actual, const std::vector<Rows>& expected,
                 double limit) {
  double worst = 0;
  size_t first = 0;
  for (const Rows& part : expected) {
    const double error = RelativeError({&actual.at(first), part.size()}, part);
    if (std::isnan(error) || error > worst) worst = error;
    first += part.size();
  }
  return {std::move(what), worst, limit};
}

class KernelChecks {
 public:
  KernelChecks(const std::shared_ptr<gpu::Device>& device, const nn::Encoder& encoder,
               std::span<const nn::Sequence> sequences, std::vector<Finding>& findings)
      : device_(device),
        encoder_(encoder),
        weights_(static_cast<const gpu::Replica&>(*encoder.replicas.back())),
        sequences_(sequences),
        findings_(findings) {
    gpu::BatchPlan plan;
    plan.Make(Pointers(sequences), true);
    std::vector<std::byte> block(plan.bytes());
    auto* copy = Send(block);
    batch_ = plan.Write(block.data(), copy);
    Overwrite(copy, block);
  }

  void Run() {
    CheckEmbedding();
    CheckNormalizing();
    CheckActivations();
    CheckNeighbours();
    CheckProducts();
    CheckAttention();
  }

 private:
  template <typename T>
  void Overwrite(T* copy, const std::vector<T>& values) {
    device_->Check(channel_->Send(copy, values.data(), values.size() * sizeof(T)));
    device_->Check(channel_->Wait());
  }

  template <typename T>
  T* Send(const std::vector<T>& values) {
    T* copy = buffers_.emplace_back(device_, gpu::Memory::kDevice, values.size() * sizeof(T))
                  .template As<T>();
    Overwrite(copy, values);
    return copy;
  }

  // Rows in whole groups, with NaN wherever `parts` have nothing.
  Rows Padded(size_t width, const std::vector<Rows>& parts) const {
    Rows rows = Joined(parts);
    rows.resize(RoundUp(batch_.token_count, gpu::kRowGroup) * width, NAN);
    return rows;
  }

  float* Floats(size_t width, const std::vector<Rows>& parts = {}) {
    return Send(Padded(width, parts));
  }

  Half* Halves(size_t width, const std::vector<Rows>& parts = {}) {
    std::vector<Half> halves;
    for (const float value : Padded(width, parts)) {
      halves.push_back(static_cast<Half>(gpu::Pair(value, 0)));
    }
    return Send(halves);
  }

  template <typename T>
  void Expect(const std::string& what, const T* result, const std::vector<Rows>& expected,
              double limit = sizeof(T) == sizeof(Half) ? kInHalves : kInFloats) {
    std::vector<T> values(Joined(expected).size());
    device_->Check(channel_->Fetch(values.data(), result, values.size() * sizeof(T)));
    device_->Check(channel_->Wait());
    Rows actual(values.begin(), values.end());
    if constexpr (std::is_same_v<T, Half>) std::ranges::transform(values, actual.begin(), gpu::Low);
    findings_.push_back(Compared(what, actual, expected, limit));
  }

  // body(index, sequence) for each sequence.
  template <typename Body>
  std::vector<Rows> Each(const Body& body) {
    std::vector<Rows> parts;
    for (const nn::Sequence& sequence : sequences_) parts.push_back(body(parts.size(), sequence));
    return parts;
  }

  // Values that halves hold exactly.
  std::vector<Rows> RandomRows(size_t width, float deviation, float mean = 0) {
    return Each([&](size_t, const nn::Sequence& sequence) {
      Rows rows = random_.Normal(sequence.size() * width, deviation, mean);
      for (float& value : rows) value = gpu::Low(gpu::Pair(value, 0));
      return rows;
    });
  }

  static Rows Activated(Rows rows, std::span<const float> bias, Activation activation) {
    for (size_t i = 0; i < rows.size(); ++i) {
      rows[i] = PlainActivation(rows[i] + bias[i % bias.size()], activation);
    }
    return rows;
  }

  void CheckEmbedding() {
    const gpu::State state{Floats(width_), Halves(width_)};
    device_->Queue(gpu::Embed{batch_.tokens, batch_.token_count, width_, weights_.embeddings,
                              encoder_.embeddings.halves, weights_.types, weights_.positions,
                              batch_.joint_mask.positions, weights_.embedding_norm, state});
    const std::vector<Rows> expected = Each([&](size_t, const nn::Sequence& sequence) {
      return PlainNorm(PlainEmbeddings(encoder_, sequence), width_, encoder_.embeddings.norm);
    });
    Expect("embedding", state.exact, expected);
    Expect("embedding, in halves", state.halves, expected);
  }

  void CheckNormalizing() {
    const std::vector<Rows> far_off = RandomRows(width_, 2000, 9000);
    gpu::State state{Floats(width_, far_off), Halves(width_)};
    device_->Queue(gpu::Normalize{state, batch_.token_count, width_, {.epsilon = 1e-5F}});
    Expect("LayerNorm alone", state.exact, Each([&](size_t i, const nn::Sequence&) {
             return PlainNorm(far_off[i], width_, {.epsilon = 1e-5F});
           }));

    const std::vector<Rows> residual = RandomRows(width_, 1);
    const std::vector<Rows> random = RandomRows(width_, 2);
    const std::vector<Rows> kept = Each(
        [&](size_t i, const nn::Sequence& sequence) { return OutputRows(random[i], sequence); });
    for (const Activation activation : kActivations) {
      state = {Floats(width_, kept), Halves(width_)};
      device_->Queue(gpu::Normalize{state, batch_.output_count, width_, layer_.output_norm,
                                    layer_.ffn_down.bias, activation, Floats(width_, residual),
                                    batch_.output_tokens});
      const std::vector<Rows> expected = Each([&](size_t i, const nn::Sequence& sequence) {
        Rows sum = Activated(kept[i], {source_.ffn_down.bias, encoder_.width}, activation);
        std::ranges::transform(sum, OutputRows(residual[i], sequence), sum.begin(), std::plus());
        return PlainNorm(sum, width_, source_.output_norm);
      });
      Expect("LayerNorm of a sum", state.exact, expected);
      Expect("LayerNorm of a sum, in halves", state.halves, expected);
    }
  }

  void CheckActivations() {
    const std::vector<Rows> rows = RandomRows(width_, 3);
    for (const Activation activation : kActivations) {
      Half* halves = Halves(width_, rows);
      device_->Queue(gpu::ActivateHalves{halves, static_cast<int64_t>(batch_.token_count) * width_,
                                         activation});
      Expect("activation, in halves", halves, Each([&](size_t i, const nn::Sequence&) {
               return Activated(rows[i], Rows{0}, activation);
             }));
      float* floats = Floats(width_, rows);
      device_->Queue(
          gpu::Activate{floats, batch_.token_count, width_, layer_.ffn_down.bias, activation});
      Expect("the head's activation", floats, Each([&](size_t i, const nn::Sequence&) {
               return Activated(rows[i], {source_.ffn_down.bias, encoder_.width}, activation);
             }));
    }
  }

  void CheckNeighbours() {
    constexpr int kTaps = 5;
    const std::vector<Rows> rows = RandomRows(width_, 1);
    Half* neighbours = Halves(kTaps * width_);
    device_->Queue(gpu::GatherNeighbours{batch_.tokens, batch_.token_count, width_, kTaps,
                                         Halves(width_, rows), neighbours});
    Expect("the convolution's input", neighbours, Each([&](size_t i, const nn::Sequence&) {
             return PlainNeighbours(rows[i], width_, kTaps);
           }),
           0);
  }

  // With the rounding of the weights.
  void CheckProducts() {
    const std::vector<Rows> rows = RandomRows(width_, 1);
    const gpu::Matrix& qkv = layer_.qkv;
    gpu::Multiply product{Halves(width_, rows), batch_.token_count, qkv.weights,
                          qkv.columns,          qkv.depth,          qkv.half_bias,
                          Halves(qkv.columns)};
    device_->Queue(product);
    nn::Matrix matrix = source_.qkv;
    const auto plain = [&](size_t i, const nn::Sequence&) { return PlainProduct(rows[i], matrix); };
    Expect("product, in halves", product.halves, Each(plain));

    product.bias = product.halves = nullptr;
    product.floats = Floats(qkv.columns);
    device_->Queue(product);
    matrix.bias = nullptr;
    Expect("product", product.floats, Each(plain), kInHalves);
  }

  void CheckAttention() {
    const auto heads = static_cast<int>(encoder_.heads);
    const auto attend = [&](const gpu::AttentionMask& attention_mask,
                            const std::vector<Rows>& qkv) {
      Half* context = Halves(width_);
      device_->Queue(gpu::Attend{attention_mask, heads, width_ / heads, Halves(3 * width_, qkv),
                                 layer_.distances, layer_.reach, context});
      return context;
    };
    const auto plain = [&](const std::vector<Rows>& qkv, bool apart) {
      return Each([&](size_t i, const nn::Sequence& sequence) {
        return PlainAttention(qkv[i], heads, source_, sequence, apart);
      });
    };
    const std::vector<Rows> qkv = RandomRows(3 * width_, 1.5F);
    const std::vector<Rows> together = plain(qkv, false);
    Expect("attention", attend(batch_.joint_mask, qkv), together);
    Expect("attention, labels apart", attend(batch_.separate_mask, qkv), plain(qkv, true));
    Expect("attention of the outputs", attend(batch_.outputs, qkv),
           Each([&](size_t i, const nn::Sequence& sequence) {
             return OutputRows(together[i], sequence);
           }));
    // These scores are far beyond the largest half, and nearly tie now and then.
    const std::vector<Rows> large = RandomRows(3 * width_, 200);
    Expect("attention with huge scores", attend(batch_.joint_mask, large), plain(large, false),
           10 * kInHalves);
  }

  const std::shared_ptr<gpu::Device> device_;
  const nn::Encoder& encoder_;
  const gpu::Replica& weights_;
  const std::span<const nn::Sequence> sequences_;
  std::vector<Finding>& findings_;
  const int width_ = static_cast<int>(encoder_.width);
  const nn::Layer& source_ = encoder_.layers.back();
  const gpu::Replica::Layer& layer_ = weights_.layers.back();
  const std::unique_ptr<gpu::Channel> channel_ = device_->OpenChannel();
  std::deque<gpu::Buffer> buffers_;
  gpu::Batch batch_{};
  Random random_{11};
};

}  // namespace

std::vector<EncoderShape> SmallShapes() {
  return {{.half_embeddings = true, .separate_layers = 2, .head_norm = true, .head_columns = 128},
          {.layers = 4, .separate_layers = 2, .head_activation = Activation::kGelu},
          {.heads = 2, .token_types = true, .taps = 3, .head_activation = Activation::kGelu},
          {.layers = 2,
           .width = 192,
           .heads = 12,
           .reach = 16,
           .taps = 5,
           .convolution_activation = Activation::kTanh},
          {.reach = 0,
           .token_types = true,
           .position_embeddings = true,
           .head_activation = Activation::kTanh},
          {.layers = 2,
           .heads = 2,
           .reach = 0,
           .activation = Activation::kRelu,
           .position_embeddings = true,
           .head_columns = 0},
          {.layers = 1, .heads = 4, .reach = 0, .half_embeddings = true, .head_columns = 0}};
}

std::vector<nn::Sequence> AwkwardBatch(SyntheticEncoder& model, std::span<const size_t> lengths) {
  std::vector<nn::Sequence> sequences = {model.Scattered(1)};
  for (const size_t tokens : lengths) {
    sequences.push_back(model.Extraction(tokens % 4, 5, tokens));
    sequences.push_back(model.Classification(1 + tokens % 5, 6, tokens));
    sequences.push_back(model.Scattered(tokens));
    sequences.push_back(model.Text(tokens, tokens % 2 == 0 ? 1 : tokens));
    if (model.encoder.head.matrix.columns != model.encoder.width) continue;
    sequences.push_back(model.Classification(nn::kPooledRows + tokens % 3, 4, tokens));
    sequences.back().pooled = {1, static_cast<uint32_t>(tokens)};
  }
  return sequences;
}

std::vector<Rows> EncodeEach(nn::Backend& backend, const nn::Encoder& encoder,
                             std::span<const nn::Sequence> sequences) {
  nn::Output output = backend.Encode(encoder, Pointers(sequences));
  std::vector<Rows> parts;
  for (const nn::Sequence& sequence : sequences) {
    const float* first = output.first;
    output = output.From(sequence.outputs.size());
    parts.emplace_back(first, static_cast<const float*>(output.first));
  }
  return parts;
}

Finding CheckBatchSizes(const std::shared_ptr<gpu::Device>& device, SyntheticEncoder& model,
                        size_t most_tokens) {
  gpu::Worker worker(device, most_tokens);
  nn::Encoder encoder = model.encoder;
  worker.Load(encoder, SyntheticEncoder::NameOf);
  gpu::Feeder feeder(worker);
  const nn::Sequence text = model.Text(gpu::kRowGroup, gpu::kRowGroup);
  std::vector<const nn::Sequence*> batch;
  batch.reserve(most_tokens / text.size());
  const Rows alone = EncodeEach(feeder, encoder, {&text, 1}).front();
  Finding finding{"batches of every size", 0, 0};
  while (batch.size() < most_tokens / text.size()) {
    batch.push_back(&text);
    const nn::Output output = feeder.Encode(encoder, batch);
    for (size_t i = 0; i < batch.size(); ++i) {
      const std::span<const float> rows(output.From(i * text.size()).first, alone.size());
      if (std::memcmp(rows.data(), alone.data(), rows.size_bytes()) == 0) continue;
      finding.error = std::max(finding.error, RelativeError(rows, alone));
    }
  }
  return finding;
}

std::vector<Finding> CheckCard(const std::shared_ptr<gpu::Device>& device, SyntheticEncoder& model,
                               std::span<const nn::Sequence> sequences) {
  size_t tokens = 0;
  for (const nn::Sequence& sequence : sequences) tokens += sequence.size();
  gpu::Worker worker(device, tokens);
  nn::Encoder encoder = model.encoder;
  worker.Load(encoder, SyntheticEncoder::NameOf);
  std::vector<Finding> findings;
  KernelChecks(device, encoder, sequences, findings).Run();

  gpu::Feeder feeder(worker);
  std::vector<Rows> plain;
  std::vector<Rows> alone;
  for (const nn::Sequence& sequence : sequences) {
    plain.push_back(PlainEncode(encoder, sequence));
    alone.push_back(EncodeEach(feeder, encoder, {&sequence, 1}).front());
  }
  const Rows together = Joined(EncodeEach(feeder, encoder, sequences));
  findings.push_back(Compared("the whole encoder", together, plain, kWholeEncoder));
  findings.push_back(Compared("a batch against each alone", together, alone, 0));
  return findings;
}

}  // namespace xiyi::testing
