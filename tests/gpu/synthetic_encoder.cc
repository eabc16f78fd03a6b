#include "gpu/synthetic_encoder.h"

#include <algorithm>
#include <cmath>

#include "compute/cuda/warp_host.h"

namespace xiyi::testing {
namespace {

// More than any sequence here has.
constexpr size_t kPositions = 1024;

EncoderShape Base() {
  return {.layers = 12, .width = 768, .ffn_width = 3072, .heads = 12, .reach = 528};
}

}  // namespace

EncoderShape EncoderShape::DefaultClassifier() {
  EncoderShape shape = Base();
  // The real 251,000 rows would only take longer to make up.
  shape.vocabulary = 21'128;
  shape.half_embeddings = true;
  shape.separate_layers = 5;
  shape.head_columns = shape.width;
  shape.head_activation = nn::Activation::kGelu;
  return shape;
}

EncoderShape EncoderShape::DefaultExtractor() {
  EncoderShape shape = DefaultClassifier();
  shape.layers = 10;
  shape.separate_layers = 4;
  shape.head_norm = true;
  shape.head_activation = nn::Activation::kNone;
  return shape;
}

EncoderShape EncoderShape::Rex() {
  EncoderShape shape = Base();
  shape.vocabulary = 21'128;
  shape.token_types = true;
  shape.taps = 3;
  shape.head_columns = 2 * shape.width;
  return shape;
}

EncoderShape EncoderShape::BertBase() {
  EncoderShape shape = Base();
  shape.reach = 0;
  shape.vocabulary = 21'128;
  shape.token_types = shape.position_embeddings = true;
  shape.head_columns = shape.width;
  shape.head_activation = nn::Activation::kTanh;
  return shape;
}

EncoderShape EncoderShape::MiniLm() {
  return {.layers = 6,
          .width = 384,
          .ffn_width = 1536,
          .heads = 12,
          .reach = 0,
          .vocabulary = 30'522,
          .token_types = true,
          .position_embeddings = true,
          .head_columns = 0};
}

SyntheticEncoder::SyntheticEncoder(const EncoderShape& shape) : vocabulary_(shape.vocabulary) {
  const size_t width = encoder.width = shape.width;
  encoder.heads = shape.heads;
  encoder.activation = shape.activation;
  MakeEmbeddings(shape);
  for (size_t index = 0; index < shape.layers; ++index) {
    nn::Layer& layer = encoder.layers.emplace_back();
    layer.qkv = MakeMatrix(3 * width, width);
    for (size_t head = 0; head < shape.heads && shape.reach > 0; ++head) {
      const size_t size = 2 * shape.reach * width / shape.heads;
      layer.distances.push_back({{Keep(size, 1)}, {Keep(size, 1)}, shape.reach});
    }
    layer.attention_output = MakeMatrix(width, width);
    layer.attention_norm = MakeNorm();
    layer.ffn_up = MakeMatrix(shape.ffn_width, width);
    layer.ffn_down = MakeMatrix(width, shape.ffn_width);
    layer.output_norm = MakeNorm();
  }
  encoder.separate_layers = shape.separate_layers;
  if (shape.taps > 0) {
    encoder.convolution = {MakeMatrix(width, shape.taps * width), shape.convolution_activation,
                           MakeNorm()};
  }
  if (shape.head_norm) encoder.head.norm = nn::Norm{.epsilon = 1e-5F};
  if (shape.head_columns > 0) encoder.head.matrix = MakeMatrix(shape.head_columns, width);
  encoder.head.activation = shape.head_activation;
}

std::string SyntheticEncoder::NameOf(const void* weights) {
  return std::to_string(reinterpret_cast<uintptr_t>(weights));
}

const float* SyntheticEncoder::Keep(size_t count, float deviation, float mean) {
  return arrays_.emplace_back(random_.Normal(count, deviation, mean)).data();
}

nn::Matrix SyntheticEncoder::MakeMatrix(size_t columns, size_t depth) {
  const float* weights = Keep(columns * depth, 1 / std::sqrt(static_cast<float>(depth)));
  return {.columns = columns,
          .depth = depth,
          .strips = reinterpret_cast<const std::byte*>(weights),
          .bias = Keep(columns, 0.1F)};
}

nn::Norm SyntheticEncoder::MakeNorm() {
  return {Keep(encoder.width, 0.1F, 1), Keep(encoder.width, 0.1F), 1e-7F};
}

void SyntheticEncoder::MakeEmbeddings(const EncoderShape& shape) {
  nn::Embeddings& embeddings = encoder.embeddings;
  const std::span table(Keep(vocabulary_ * shape.width, 1), vocabulary_ * shape.width);
  embeddings.table = {reinterpret_cast<const char*>(table.data()), table.size_bytes()};
  embeddings.halves = shape.half_embeddings;
  if (shape.half_embeddings) {
    for (const float value : table) halves_.push_back(static_cast<uint16_t>(gpu::Pair(value, 0)));
    embeddings.table = {reinterpret_cast<const char*>(halves_.data()), 2 * halves_.size()};
  }
  if (shape.token_types) embeddings.types = {Keep(2 * shape.width, 0.5F), 2 * shape.width};
  if (shape.position_embeddings) {
    embeddings.positions = {Keep(kPositions * shape.width, 0.5F), kPositions * shape.width};
  }
  embeddings.norm = MakeNorm();
}

std::vector<int32_t> SyntheticEncoder::Ids(size_t count) {
  std::vector<int32_t> ids(count);
  for (int32_t& id : ids) id = static_cast<int32_t>(random_.Below(vocabulary_));
  return ids;
}

nn::Sequence SyntheticEncoder::Extraction(size_t labels, size_t label_tokens, size_t text_tokens) {
  nn::Sequence sequence;
  const nn::TokenRange front = sequence.Append(Ids(1), 0);
  while (sequence.labels.size() < labels) {
    sequence.labels.push_back(sequence.Append(Ids(label_tokens), 1));
  }
  const nn::TokenRange text =
      sequence.Append(Ids(text_tokens), std::ranges::max(sequence.positions) + 1);
  sequence.Read({front.end, text.end});
  sequence.second_type_begin = text.begin;
  sequence.segments.push_back({front, {{{0, text.end}}}});
  for (const nn::TokenRange label : sequence.labels) {
    sequence.segments.push_back({label, {front, label, text}});
  }
  sequence.segments.push_back({text, {{{0, text.end}}}});
  return sequence;
}

nn::Sequence SyntheticEncoder::Classification(size_t labels, size_t label_tokens,
                                              size_t text_tokens) {
  nn::Sequence sequence;
  const nn::TokenRange text = sequence.Append(Ids(text_tokens), 0);
  sequence.segments.push_back({text, {text}});
  while (sequence.labels.size() < labels) {
    const nn::TokenRange first = sequence.Append(Ids(1), 0);
    const nn::TokenRange rest =
        sequence.Append(Ids(label_tokens - 1), static_cast<int32_t>(text.end));
    const nn::TokenRange own{first.begin, rest.end};
    sequence.segments.push_back({own, {{{1, text.end}, own}}});
    sequence.labels.push_back(own);
    sequence.Read(first);
  }
  return sequence;
}

nn::Sequence SyntheticEncoder::Text(size_t tokens, size_t outputs) {
  nn::Sequence sequence;
  const nn::TokenRange text = sequence.Append(Ids(tokens), 0);
  sequence.segments.push_back({text, {text}});
  sequence.Read({0, static_cast<uint32_t>(outputs)});
  return sequence;
}

nn::Sequence SyntheticEncoder::Scattered(size_t tokens) {
  const auto below = [&](size_t bound) { return static_cast<uint32_t>(random_.Below(bound)); };
  nn::Sequence sequence;
  while (sequence.size() < tokens) {
    const nn::TokenRange own =
        sequence.Append(Ids(1 + below(std::min<size_t>(20, tokens - sequence.size()))),
                        static_cast<int32_t>(below(700)));
    const uint32_t before = below(own.begin + 1);
    const uint32_t after = own.end + below(tokens - own.end + 1);
    sequence.segments.push_back(
        {own, {{{below(before + 1), before}, own, {after, after + below(tokens - after + 1)}}}});
    sequence.Read({own.begin + below(own.end - own.begin), own.end});
  }
  sequence.second_type_begin = below(tokens);
  return sequence;
}

}  // namespace xiyi::testing
