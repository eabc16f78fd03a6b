#include "models/packed_decoder.h"

#include <numeric>

#include "base/error.h"
#include "models/architecture.h"
#include "models/source.h"

namespace xiyi::models {
namespace {

using Element = nn::Decoder::Element;

constexpr size_t kMaxBpeFileBytes = 128 << 20;
// How many rows of a matrix are held in fp32 at once.
constexpr size_t kRowsAtOnce = 2048;
constexpr const char* kEmbeddings = "model.embed_tokens.weight";

// Some rows of a packed matrix, under their name in the checkpoint.
struct Part {
  std::string name;
  size_t rows;
};

std::string LayerName(size_t layer) { return Formatted("layer.{}.", layer); }

class DecoderPacker {
 public:
  DecoderPacker(const DecoderSource& source, const TranslatorConfig& config,
                kernels::Device& device, PackWriter& writer)
      : source_(source), config_(config), device_(device), writer_(writer) {}

  void Run() {
    nn::DecoderShape shape = shape_;
    shape.fp16_kv_cache = config_.precision == Precision::kInt8;
    writer_.AddValue("shape", shape);
    writer_.Add("frequencies", architecture_.frequencies);
    writer_.Add("end_tokens", architecture_.end_tokens);
    PackTokenizer();
    PackEmbeddings();
    for (size_t layer = 0; layer < shape_.layers; ++layer) {
      Report(layer);
      PackLayer(Formatted("model.layers.{}.", layer), LayerName(layer));
    }
    PackGain("final_norm", "model.norm", shape_.width);
    const char* head = architecture_.ties_embeddings ? "model.embed_tokens" : "lm_head";
    PackMatrix("head", {{head, shape_.vocabulary}}, shape_.width);
    Report(shape_.layers);
  }

 private:
  void Report(size_t layers) const {
    if (config_.on_progress) config_.on_progress("packing the weights", layers, shape_.layers);
  }

  void PackTokenizer() {
    const fs::path path = source_.folder() / "tokenizer.json";
    const std::string tables =
        text::ByteBpe::Compile(ReadFile(path, kMaxBpeFileBytes), path.string());
    if (const size_t size = text::ByteBpe(tables).size(); size > shape_.vocabulary) {
      Fail(ErrorCode::kModel, "{} does not match the model: it has {} tokens, and the model {}",
           path.string(), size, shape_.vocabulary);
    }
    writer_.Add("tokenizer", tables);
  }

  void PackEmbeddings() {
    writer_.AddTensor("embeddings", checkpoint_, kEmbeddings, {shape_.vocabulary, shape_.width});
    const ElementType type = checkpoint_.Get(kEmbeddings).type;
    const Element short_one = type == ElementType::kFloat16 ? Element::kHalf : Element::kBrainFloat;
    writer_.AddValue("embedding_element",
                     type == ElementType::kFloat32 ? Element::kFloat : short_one);
  }

  void PackLayer(const std::string& from, const std::string& name) {
    const size_t queries = shape_.heads * shape_.head_width;
    const size_t keys = shape_.kv_heads * shape_.head_width;
    const std::string attention = from + "self_attn.";
    PackGain(name + "attention_norm", from + "input_layernorm", shape_.width);
    PackMatrix(name + "qkv",
               {{attention + "q_proj", queries},
                {attention + "k_proj", keys},
                {attention + "v_proj", keys}},
               shape_.width);
    if (architecture_.norms_heads) {
      PackGain(name + "query_norm", attention + "query_layernorm", shape_.head_width);
      PackGain(name + "key_norm", attention + "key_layernorm", shape_.head_width);
    }
    PackMatrix(name + "attention_output", {{attention + "o_proj", shape_.width}}, queries);
    PackGain(name + "feed_forward_norm", from + "post_attention_layernorm", shape_.width);
    PackMatrix(
        name + "expand",
        {{from + "mlp.gate_proj", shape_.ffn_width}, {from + "mlp.up_proj", shape_.ffn_width}},
        shape_.width);
    PackMatrix(name + "contract", {{from + "mlp.down_proj", shape_.width}}, shape_.ffn_width);
  }

  void PackGain(const std::string& name, const std::string& from, size_t width) {
    writer_.Add(name, checkpoint_.Floats(from + ".weight", {width}));
  }

  std::vector<float> RowsOf(const Part& part, size_t depth, size_t first, size_t count) const {
    const std::string name = part.name + ".weight";
    Tensor rows = checkpoint_.Get(name);
    // This throws, and names both shapes.
    if (rows.shape != Shape{part.rows, depth}) return checkpoint_.Floats(name, {part.rows, depth});
    rows.shape[0] = count;
    rows.offset = first * depth;
    return Checkpoint{checkpoint_.file, {{name, rows}}}.Floats(name, rows.shape);
  }

  void PackMatrix(const std::string& name, const std::vector<Part>& parts, size_t depth) {
    kernels::PackedWeights whole{};
    const auto append = [&](std::span<const float> rows) {
      kernels::PackedWeights more = kernels::PackWeights(
          device_, rows, depth, FormatFor(config_.precision), std::gcd(kernels::kMaxBlock, depth));
      if (whole.columns == 0) return void(whole = std::move(more));
      whole.columns += more.columns;
      whole.strips.insert(whole.strips.end(), more.strips.begin(), more.strips.end());
      whole.scales.insert(whole.scales.end(), more.scales.begin(), more.scales.end());
    };
    for (const Part& part : parts) {
      for (size_t first = 0; first < part.rows; first += kRowsAtOnce) {
        const size_t count = std::min(kRowsAtOnce, part.rows - first);
        std::vector<float> rows = RowsOf(part, depth, first, count);
        rows.resize(RoundUp(count, kernels::kPanelColumns) * depth);
        append(rows);
      }
    }
    WriteMatrix(writer_, name, whole, std::vector<float>(whole.columns));
  }

  const DecoderSource& source_;
  const TranslatorConfig& config_;
  kernels::Device& device_;
  PackWriter& writer_;
  const DecoderArchitecture architecture_ =
      DecoderArchitecture::Read(source_.folder() / "config.json");
  const nn::DecoderShape& shape_ = architecture_.shape;
  const Checkpoint checkpoint_ = source_.Open();
};

nn::Decoder ReadDecoder(const Pack& pack) {
  const auto gain = [&](const std::string& name) { return pack.Array<float>(name).data(); };
  nn::Decoder decoder{.shape = pack.Value<nn::DecoderShape>("shape"),
                      .file = &pack.file(),
                      .embeddings = pack.Bytes("embeddings"),
                      .embedding_element = pack.Value<Element>("embedding_element"),
                      .embedding_bits = 0,
                      .frequencies = pack.Array<float>("frequencies"),
                      .layers = {},
                      .final_norm = gain("final_norm"),
                      .head = ReadMatrix(pack, "head")};
  for (size_t layer = 0; layer < decoder.shape.layers; ++layer) {
    const std::string name = LayerName(layer);
    decoder.layers.push_back({gain(name + "attention_norm"), ReadMatrix(pack, name + "qkv"),
                              gain(name + "query_norm"), gain(name + "key_norm"),
                              ReadMatrix(pack, name + "attention_output"),
                              gain(name + "feed_forward_norm"), ReadMatrix(pack, name + "expand"),
                              ReadMatrix(pack, name + "contract")});
  }
  return decoder;
}

}  // namespace

LanguageModel LoadLanguageModel(const TranslatorConfig& config, kernels::Device& device) {
  DecoderSource source(config);
  Config storage;
  storage.cache_dir = config.cache_dir;
  storage.verify_cache = config.verify_cache;
  const Cache cache(storage);
  const char* kind = config.precision == Precision::kInt8 ? "decoder-int8" : "decoder-fp32";
  const Pack pack =
      cache.Get(cache.PathOf(kind, {source.Fingerprint(cache)}), [&](PackWriter& writer) {
        DecoderPacker(source, config, device, writer).Run();
        source.RequireUnchanged();
      });
  // Verifying has paged in the embeddings, which should not stay resident.
  if (config.verify_cache) pack.file().Evict();
  return {source.name(), pack, text::ByteBpe(pack.Bytes("tokenizer")), ReadDecoder(pack),
          pack.Array<int32_t>("end_tokens")};
}

}  // namespace xiyi::models
