#include "models/packed_encoder.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"

namespace xiyi::models {
namespace {

constexpr size_t kConvolutionBlock = 256;

// The names of a layer's parts in a checkpoint.
struct LayerNames {
  const char* layers;
  std::array<const char*, 6> linears;  // As LinearsOf.
  const char* attention_norm;
  const char* output_norm;
};

LayerNames NamesOf(Layout layout) {
  if (layout == Layout::kDistilBert) {
    return {"transformer.layer",
            {"attention.q_lin", "attention.k_lin", "attention.v_lin", "attention.out_lin",
             "ffn.lin1", "ffn.lin2"},
            "sa_layer_norm",
            "output_layer_norm"};
  }
  const bool deberta = layout == Layout::kDeberta;
  return {"encoder.layer",
          {deberta ? "attention.self.query_proj" : "attention.self.query",
           deberta ? "attention.self.key_proj" : "attention.self.key",
           deberta ? "attention.self.value_proj" : "attention.self.value", "attention.output.dense",
           "intermediate.dense", "output.dense"},
          "attention.output.LayerNorm",
          "output.LayerNorm"};
}

std::span<const float> Slice(std::span<const float> values, size_t index, size_t size) {
  return values.subspan(index * size, size);
}

void Append(std::span<const float> values, std::vector<float>& to) {
  to.insert(to.end(), values.begin(), values.end());
}

// Splits each of the three arrays into `groups` equal parts, and interleaves the parts.
std::vector<float> Interleave(const std::array<std::vector<float>, 3>& arrays, size_t groups) {
  std::vector<float> interleaved;
  interleaved.reserve(3 * arrays[0].size());
  for (size_t group = 0; group < groups; ++group) {
    for (const auto& array : arrays)
      Append(Slice(array, group, array.size() / groups), interleaved);
  }
  return interleaved;
}

kernels::Norm ReadNorm(const Pack& pack, const std::string& name) {
  return {pack.Array<float>(name + ".gain").data(), pack.Array<float>(name + ".bias").data(),
          ReadArchitecture(pack).epsilon};
}

void ReadInt16Distances(const Pack& pack, const std::string& name, nn::Layer& layer) {
  const std::span<const float> words = pack.Array<float>(name + "distances");
  const std::span<const float> units = pack.Array<float>(name + "distance_units");
  const auto table = [&](size_t i) {
    return kernels::DistanceTable{&words[i * words.size() / units.size()], units[i]};
  };
  for (size_t head = 0; head < units.size() / 2; ++head) {
    layer.distances[head].keys = table(2 * head);
    layer.distances[head].queries = table(2 * head + 1);
  }
}

}  // namespace

std::string LayerName(const std::string& variant, size_t layer) {
  return Formatted("{}layer.{}.", variant, layer);
}

std::string KindOfPack(std::string_view content, Precision precision) {
  return Formatted("{}-{}", content, precision == Precision::kInt8 ? "int8" : "fp32");
}

std::array<Linear, 6> LinearsOf(const Architecture& architecture, size_t layer) {
  const LayerNames names = NamesOf(architecture.layout);
  const auto name = [&](size_t i) {
    return Formatted("{}.{}.{}", names.layers, layer, names.linears[i]);
  };
  const size_t width = architecture.width;
  return {{{name(0), width, width},
           {name(1), width, width},
           {name(2), width, width},
           {name(3), width, width},
           {name(4), architecture.ffn_width, width},
           {name(5), width, architecture.ffn_width}}};
}

std::vector<float> EncoderPacker::Weights(const Linear& linear) const {
  return checkpoint_.Floats(prefix_ + linear.name + ".weight", {linear.outputs, linear.inputs});
}

std::vector<float> EncoderPacker::Bias(const Linear& linear) const {
  return checkpoint_.Floats(prefix_ + linear.name + ".bias", {linear.outputs});
}

void EncoderPacker::PackMatrix(const std::string& name, DenseMatrix matrix, Precision precision,
                               size_t block, kernels::Balance balance) {
  const size_t depth = matrix.depth();
  for (size_t column = 0; column < matrix.bias.size(); ++column) {
    matrix.bias[column] += device_.kernels.dot(balance.centres, &matrix.weights[column * depth]);
  }
  // DeBERTa needs all the precision that int8 has.
  const bool short_runs = architecture_.layout != Layout::kDeberta;
  const kernels::PackedWeights packed =
      kernels::PackWeights(device_, matrix.weights, depth, FormatFor(precision),
                           std::gcd(block, depth), std::move(balance), short_runs);
  WriteMatrix(writer_, name, packed, matrix.bias);
}

void EncoderPacker::PackHead(const std::string& name, DenseMatrix matrix) {
  PackMatrix(name, std::move(matrix), Precision::kFp32, 0, {});
}

void EncoderPacker::PackNorm(const std::string& name, const std::string& source) {
  const Shape shape = {architecture_.width};
  writer_.Add(name + ".gain", checkpoint_.Floats(prefix_ + source + ".weight", shape));
  writer_.Add(name + ".bias", checkpoint_.Floats(prefix_ + source + ".bias", shape));
}

void EncoderPacker::PackEmbeddings(size_t vocabulary_size) {
  const std::string name = prefix_ + "embeddings.word_embeddings.weight";
  const Tensor& table = checkpoint_.Get(name);
  // Checkpoints often have more rows than the tokenizer has ids.
  const Shape shape = {std::max(table.shape.empty() ? 0 : table.shape[0], vocabulary_size),
                       architecture_.width};
  if (table.type == ElementType::kFloat16) {
    writer_.AddChunks("embeddings.halves",
                      [&](const ChunkSink& sink) { checkpoint_.Read(name, shape, sink); });
  } else {
    writer_.Add("embeddings.floats", checkpoint_.Floats(name, shape));
  }
  if (architecture_.token_types > 0) {
    const size_t width = architecture_.width;
    std::vector<float> types = checkpoint_.Floats(
        prefix_ + "embeddings.token_type_embeddings.weight", {architecture_.token_types, width});
    // A model with one type gives it to a second text too.
    types.resize(2 * width);
    if (architecture_.token_types == 1) std::copy_n(types.data(), width, &types[width]);
    writer_.Add("embeddings.types", types);
  }
  if (architecture_.embeds_positions) PackPositions();
  PackNorm("embeddings.norm", "embeddings.LayerNorm");
}

// ERNIE's task type is the same for every token, and so is added here.
void EncoderPacker::PackPositions() {
  const size_t width = architecture_.width;
  std::vector<float> table =
      checkpoint_.Floats(prefix_ + "embeddings.position_embeddings.weight",
                         {architecture_.first_position + architecture_.positions, width});
  if (architecture_.task_types > 0) {
    const std::vector<float> tasks = checkpoint_.Floats(
        prefix_ + "embeddings.task_type_embeddings.weight", {architecture_.task_types, width});
    for (size_t i = 0; i < table.size(); ++i) table[i] += tasks[i % width];
  }
  writer_.Add("embeddings.positions",
              std::span(table).subspan(architecture_.first_position * width));
}

std::optional<DenseMatrix> EncoderPacker::ConvolutionTaps() const {
  const size_t width = architecture_.width;
  const size_t taps = architecture_.convolution_taps;
  if (taps == 0) return std::nullopt;
  const std::vector<float> stored =
      checkpoint_.Floats(prefix_ + "encoder.conv.conv.weight", {width, width, taps});
  std::vector<float> weights(stored.size());
  for (size_t i = 0; i < stored.size(); ++i) {
    const size_t output = i / (width * taps);
    weights[(output * taps + i % taps) * width + i / taps % width] = stored[i];
  }
  return DenseMatrix{std::move(weights), Bias({"encoder.conv.conv", width, width})};
}

std::vector<float> EncoderPacker::RelativeTable() const {
  const size_t width = architecture_.width;
  std::vector<float> table = checkpoint_.Floats(prefix_ + "encoder.rel_embeddings.weight",
                                                {2 * architecture_.relative_span, width});
  const std::vector<float> gain = checkpoint_.Floats(prefix_ + "encoder.LayerNorm.weight", {width});
  const std::vector<float> bias = checkpoint_.Floats(prefix_ + "encoder.LayerNorm.bias", {width});
  for (size_t at = 0; at < table.size(); at += width) {
    device_.kernels.layer_norm({&table[at], width},
                               {gain.data(), bias.data(), architecture_.epsilon}, &table[at]);
  }
  return table;
}

// See kernels::DistanceTables. They come from the base's weights even under an adapter.
void EncoderPacker::PackDistances(size_t layer, std::span<const float> relative_table) {
  const auto reach = static_cast<ptrdiff_t>(architecture_.Reach());
  const size_t head_width = architecture_.HeadWidth();
  const auto pack = [&](const char* name, const Linear& linear, ptrdiff_t direction) {
    const std::vector<float> projected = kernels::MultiplyOnce(
        device_, relative_table, Weights(linear), architecture_.width, Bias(linear));
    std::vector<float> columns;
    for (size_t head = 0; head < architecture_.heads; ++head) {
      for (ptrdiff_t column = 0; column < 2 * reach; ++column) {
        const size_t row = architecture_.RelativeRow(direction * (column - reach));
        Append(Slice(projected, row * architecture_.heads + head, head_width), columns);
      }
    }
    writer_.Add(LayerName("", layer) + name, kernels::PackWeights(device_, columns, head_width,
                                                                  kernels::WeightFormat::kFloats, 0)
                                                 .strips);
  };
  const std::array<Linear, 6> linears = LinearsOf(architecture_, layer);
  pack("distance_queries", linears[0], 1);
  pack("distance_keys", linears[1], -1);
}

// For each head in turn, its keys and its queries.
void EncoderPacker::PackInt16Distances(const std::string& name, const nn::Layer& layer) {
  const size_t size = 2 * architecture_.Reach() * architecture_.HeadWidth();
  std::vector<float> words(layer.distances.size() * size);
  std::vector<float> units;
  for (const kernels::DistanceTables& tables : layer.distances) {
    for (const kernels::DistanceTable& table : {tables.keys, tables.queries}) {
      const std::span narrowed(&words[units.size() * size / 2], size / 2);
      units.push_back(
          kernels::NarrowDistances({table.strips, size}, architecture_.HeadWidth(), narrowed));
    }
  }
  writer_.Add(name + "distances", words);
  writer_.Add(name + "distance_units", units);
}

PerMatrix<DenseMatrix> EncoderPacker::MatricesOf(const Variant& variant, size_t layer) const {
  const auto weights = [&](const Linear& linear) {
    std::vector<float> values = Weights(linear);
    if (variant.patch) variant.patch(linear, values);
    return values;
  };
  const auto [query, key, value, output, ffn_up, ffn_down] = LinearsOf(architecture_, layer);
  return {{{Interleave({weights(query), weights(key), weights(value)}, architecture_.heads),
            Interleave({Bias(query), Bias(key), Bias(value)}, architecture_.heads)},
           {weights(output), Bias(output)},
           {weights(ffn_up), Bias(ffn_up)},
           {weights(ffn_down), Bias(ffn_down)}}};
}

void EncoderPacker::PackMatrices(const CommonWeights& common, const Variant& variant,
                                 const ProgressCallback& progress) {
  const auto report = [&](size_t done) {
    if (progress) progress("packing the weights", done, variant.layers);
  };
  const bool is_base = !variant.differs;
  const bool int8 = precision_ == Precision::kInt8;
  const std::optional<DenseMatrix> convolution = ConvolutionTaps();
  if (convolution && is_base) {
    PackMatrix(variant.name + "convolution", *convolution, precision_, kConvolutionBlock, {});
  }
  Balancer balancer(device_, common, convolution);
  for (size_t layer = 0; layer < variant.layers; ++layer) {
    report(layer);
    PerMatrix<DenseMatrix> matrices = MatricesOf(variant, layer);
    PerMatrix<kernels::Balance> balances;
    if (int8) balances = balancer.NextLayer(matrices);
    if (!is_base && !variant.differs(layer)) continue;
    if (is_base && int8 && architecture_.relative_span > 0 &&
        kernels::FitsShorts(architecture_.HeadWidth())) {
      PackInt16Distances(LayerName(variant.name, layer), common.encoder.layers[layer]);
    }
    for (size_t i = 0; i < kLayerMatrices.size(); ++i) {
      PackMatrix(LayerName(variant.name, layer) + kLayerMatrices[i].name, std::move(matrices[i]),
                 precision_, kLayerMatrices[i].block, std::move(balances[i]));
    }
  }
  report(variant.layers);
}

Fp32Encoder EncoderPacker::InFp32(const CommonWeights& common, const Variant& variant) const {
  Fp32Encoder exact{common.encoder};
  const auto keep = [&](const DenseMatrix& matrix) {
    const auto& [weights, bias] = exact.weights_and_biases.emplace_back(
        PackWeights(device_, matrix.weights, matrix.depth(), kernels::WeightFormat::kFloats, 0),
        matrix.bias);
    return weights.View(bias.data());
  };
  if (std::optional<DenseMatrix> taps = ConvolutionTaps(); taps && exact.encoder.convolution) {
    exact.encoder.convolution->taps = keep(*taps);
  }
  exact.encoder.layers.resize(variant.layers);
  for (size_t layer = 0; layer < variant.layers; ++layer) {
    PerMatrix<DenseMatrix> matrices = MatricesOf(variant, layer);
    for (size_t i = 0; i < kLayerMatrices.size(); ++i) {
      exact.encoder.layers[layer].*kLayerMatrices[i].member = keep(matrices[i]);
    }
  }
  return exact;
}

void EncoderPacker::PackCommonWeights(size_t vocabulary_size) {
  writer_.AddValue("architecture", architecture_);
  PackEmbeddings(vocabulary_size);
  if (architecture_.convolution_taps > 0) PackNorm("convolution.norm", "encoder.conv.LayerNorm");
  const bool relative = architecture_.relative_span > 0;
  const std::vector<float> relative_table = relative ? RelativeTable() : std::vector<float>();
  const LayerNames names = NamesOf(architecture_.layout);
  for (size_t layer = 0; layer < architecture_.layers; ++layer) {
    const std::string source = Formatted("{}.{}.", names.layers, layer);
    PackNorm(LayerName("", layer) + "attention_norm", source + names.attention_norm);
    PackNorm(LayerName("", layer) + "output_norm", source + names.output_norm);
    if (relative) PackDistances(layer, relative_table);
  }
}

const Architecture& ReadArchitecture(const Pack& pack) {
  return pack.Value<Architecture>("architecture");
}

void ReadMatrices(const Pack& pack, const std::string& variant, nn::Encoder& encoder) {
  if (encoder.convolution && pack.Has(variant + "convolution")) {
    encoder.convolution->taps = ReadMatrix(pack, variant + "convolution");
  }
  for (size_t layer = 0; layer < encoder.layers.size(); ++layer) {
    for (const LayerMatrix& matrix : kLayerMatrices) {
      const std::string name = LayerName(variant, layer) + matrix.name;
      if (pack.Has(name)) encoder.layers[layer].*matrix.member = ReadMatrix(pack, name);
    }
    ReadInt16Distances(pack, LayerName(variant, layer), encoder.layers[layer]);
  }
}

nn::Encoder ReadCommonWeights(const Pack& pack) {
  const Architecture& architecture = ReadArchitecture(pack);
  nn::Encoder encoder;
  encoder.width = architecture.width;
  encoder.heads = architecture.heads;
  encoder.activation = architecture.activation;
  const bool halves = pack.Has("embeddings.halves");
  encoder.embeddings = {.file = &pack.file(),
                        .table = pack.Bytes(halves ? "embeddings.halves" : "embeddings.floats"),
                        .halves = halves,
                        .types = pack.Array<float>("embeddings.types"),
                        .positions = pack.Array<float>("embeddings.positions"),
                        .norm = ReadNorm(pack, "embeddings.norm")};
  if (architecture.convolution_taps > 0) {
    encoder.convolution = {
        {}, architecture.convolution_activation, ReadNorm(pack, "convolution.norm")};
  }
  const size_t reach = architecture.Reach();
  const size_t table_size = 2 * reach * architecture.HeadWidth();
  for (size_t index = 0; index < architecture.layers; ++index) {
    const std::string name = LayerName("", index);
    nn::Layer& layer = encoder.layers.emplace_back();
    layer.attention_norm = ReadNorm(pack, name + "attention_norm");
    layer.output_norm = ReadNorm(pack, name + "output_norm");
    if (architecture.relative_span == 0) continue;
    const float* keys = pack.Array<float>(name + "distance_keys").data();
    const float* queries = pack.Array<float>(name + "distance_queries").data();
    for (size_t head = 0; head < architecture.heads; ++head) {
      layer.distances.push_back({{keys + head * table_size}, {queries + head * table_size}, reach});
    }
  }
  return encoder;
}

}  // namespace xiyi::models
