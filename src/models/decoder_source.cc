#include "models/decoder_source.h"

#include <array>
#include <cmath>

#include "models/settings.h"

namespace xiyi::models {

std::vector<float> StoredTensor::Floats(size_t first, size_t count) const {
  std::vector<float> weights;
  if (bits == 0) {
    AppendFloats(floats(first, count), type, weights);
    return weights;
  }
  weights.resize(count * depth);
  const std::vector<kernels::Block> stored = blocks(first, count);
  for (size_t i = 0; i < stored.size(); ++i) {
    const size_t input = i % BlocksInRow() * kernels::kBlockInputs;
    kernels::Dequantize(stored[i], bits,
                        std::span(weights).subspan(i / BlocksInRow() * depth + input,
                                                   std::min(kernels::kBlockInputs, depth - input)));
  }
  return weights;
}

void DecoderSource::FindTensors(
    const std::function<StoredTensor(Role, size_t, const Shape&)>& find) {
  using enum Role;
  const size_t queries = shape.heads * shape.head_width;
  const size_t keys = shape.kv_heads * shape.head_width;
  const std::array<std::pair<Role, Shape>, kRoles> shapes = {
      {{kEmbeddings, {shape.vocabulary, shape.width}},
       {kHead, {shape.vocabulary, shape.width}},
       {kFinalNorm, {shape.width}},
       {kAttentionNorm, {shape.width}},
       {kQuery, {queries, shape.width}},
       {kKey, {keys, shape.width}},
       {kValue, {keys, shape.width}},
       {kQueryNorm, {shape.head_width}},
       {kKeyNorm, {shape.head_width}},
       {kAttentionOutput, {shape.width, queries}},
       {kFfnNorm, {shape.width}},
       {kGate, {shape.ffn_width, shape.width}},
       {kUp, {shape.ffn_width, shape.width}},
       {kDown, {shape.width, shape.ffn_width}}}};
  for (const auto& [role, sizes] : shapes) {
    if (role == kHead && ties_embeddings) continue;
    if ((role == kQueryNorm || role == kKeyNorm) && !norms_heads) continue;
    for (size_t layer = 0; layer < (IsOfLayer(role) ? shape.layers : 1); ++layer) {
      tensors.emplace(std::pair(role, layer), find(role, layer, sizes));
    }
  }
}

nn::DecoderShape ReadDecoderShape(const Settings& settings, const ShapeKeys& keys,
                                  double absent_epsilon) {
  const auto size = [&](const ShapeKeys::Key& key, int least, int most) {
    return settings.Size(key.name.c_str(), key.absent, least, most);
  };
  nn::DecoderShape shape{};
  shape.layers = size(keys.layers, 1, 256);
  shape.width = size(keys.width, 64, 32768);
  shape.ffn_width = size(keys.ffn_width, 64, 131072);
  shape.heads = size(keys.heads, 1, 256);
  shape.kv_heads = size({keys.kv_heads, static_cast<int>(shape.heads)}, 1, 256);
  shape.head_width = size({keys.head_width, static_cast<int>(shape.width / shape.heads)}, 16, 512);
  shape.positions = size(keys.positions, 2, 1 << 30);
  settings.Check(shape.width % kernels::kPanelColumns == 0, keys.width.name.c_str(),
                 "a multiple of 64");
  settings.Check(shape.ffn_width % kernels::kPanelColumns == 0, keys.ffn_width.name.c_str(),
                 "a multiple of 64");
  settings.Check(shape.heads % shape.kv_heads == 0, keys.kv_heads.c_str(),
                 "a divisor of " + keys.heads.name);
  settings.Check(shape.head_width % kernels::kStripColumns == 0 &&
                     shape.heads * shape.head_width % kernels::kPanelColumns == 0,
                 keys.head_width.c_str(), "a multiple of 16, and of 64 for all heads together");
  const Json epsilon = settings.Get(keys.epsilon.c_str(), absent_epsilon);
  settings.Check(epsilon.is_number() && epsilon > 1e-30 && epsilon < 1, keys.epsilon.c_str(),
                 "between 0 and 1");
  shape.epsilon = epsilon.get<float>();
  return shape;
}

std::vector<double> RopeFrequencies(size_t head_width, double base, double alpha) {
  const auto width = static_cast<double>(head_width);
  base *= std::pow(alpha, width / (width - 2));
  std::vector<double> frequencies(head_width / 2);
  for (size_t i = 0; i < frequencies.size(); ++i) {
    frequencies[i] = std::pow(base, -static_cast<double>(2 * i) / width);
  }
  return frequencies;
}

}  // namespace xiyi::models
