#include "models/packed_decoder.h"

#include <malloc.h>

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "models/block_quantizer.h"
#include "models/decoder_files.h"

namespace xiyi::models {
namespace {

using Element = nn::Decoder::Element;
using kernels::WeightFormat;

// How many rows of a matrix are in memory at once. A multiple of kernels::kPanelColumns.
constexpr size_t kRowsAtOnce = 1024;

std::string LayerName(size_t layer) { return Formatted("layer.{}.", layer); }

// The mix of llama.cpp's Q4_K_M. It spends more on the first and last eighths of the layers, and on
// every third between them.
size_t BitsInInt4(Role role, size_t layer, size_t layers) {
  if (!IsOfLayer(role)) return 6;
  const bool favoured =
      layer < layers / 8 || layer >= 7 * layers / 8 || (layer - layers / 8) % 3 == 2;
  return favoured && (role == Role::kValue || role == Role::kDown) ? 6 : 4;
}

class DecoderPacker {
 public:
  DecoderPacker(const DecoderSource& source, const TranslatorConfig& config,
                kernels::Device& device, PackWriter& writer)
      : source_(source), config_(config), device_(device), writer_(writer) {}

  void Run() {
    nn::DecoderShape shape = source_.shape;
    shape.fp16_kv_cache = config_.precision != Precision::kFp32;
    writer_.AddValue("shape", shape);
    writer_.Add("frequencies", source_.frequencies);
    writer_.Add("end_tokens", source_.end_tokens);
    writer_.Add("tokenizer", source_.compile_tokenizer());
    PackEmbeddings();
    for (size_t layer = 0; layer < shape.layers; ++layer) {
      Report(layer);
      PackLayer(layer);
    }
    PackGain("final_norm", Role::kFinalNorm, 0);
    PackMatrix("head", {source_.ties_embeddings ? Role::kEmbeddings : Role::kHead}, 0);
    Report(shape.layers);
  }

 private:
  using Roles = std::initializer_list<Role>;

  void Report(size_t layers) const {
    if (!config_.on_progress) return;
    config_.on_progress("packing the weights", layers, source_.shape.layers);
  }

  // They are kept as they are stored, since the table never becomes resident.
  void PackEmbeddings() {
    const StoredTensor& table = source_.Get(Role::kEmbeddings);
    const Element element = table.bits > 0                        ? Element::kBlock
                            : table.type == ElementType::kFloat32 ? Element::kFloat
                            : table.type == ElementType::kFloat16 ? Element::kHalf
                                                                  : Element::kBrainFloat;
    writer_.AddValue("embedding_element", element);
    writer_.AddValue("embedding_bits", table.bits);
    const bool in_head = table.bits > 0 && source_.ties_embeddings &&
                         FormatOf({Role::kEmbeddings}, 0) == WeightFormat::kBlocks;
    if (in_head) return;
    writer_.AddChunks("embeddings", [&](const ChunkSink& sink) {
      for (size_t first = 0; first < table.rows; first += kRowsAtOnce) {
        const size_t count = std::min(kRowsAtOnce, table.rows - first);
        sink(table.bits > 0 ? StripsOf(AsBlocks(table, first, count, table.bits))
                            : std::string_view(table.floats(first, count)));
      }
    });
  }

  void PackLayer(size_t layer) {
    using enum Role;
    const std::string name = LayerName(layer);
    PackGain(name + "attention_norm", kAttentionNorm, layer);
    PackMatrix(name + "qkv", {kQuery, kKey, kValue}, layer);
    if (source_.norms_heads) {
      PackGain(name + "query_norm", kQueryNorm, layer);
      PackGain(name + "key_norm", kKeyNorm, layer);
    }
    PackMatrix(name + "attention_output", {kAttentionOutput}, layer);
    PackGain(name + "feed_forward_norm", kFfnNorm, layer);
    PackMatrix(name + "expand", {kGate, kUp}, layer);
    PackMatrix(name + "contract", {kDown}, layer);
  }

  void PackGain(const std::string& name, Role role, size_t layer) {
    writer_.Add(name, source_.Get(role, layer).Floats(0, 1));
  }

  // The parts of a matrix share their input, and so their format.
  WeightFormat FormatOf(Roles parts, size_t layer) const {
    if (config_.precision == Precision::kFp32) return WeightFormat::kFloats;
    const auto has_blocks = [&](Role role) { return source_.Get(role, layer).bits > 0; };
    return config_.precision == Precision::kInt4 || std::ranges::any_of(parts, has_blocks)
               ? WeightFormat::kBlocks
               : WeightFormat::kRotatedBytes;
  }

  static std::string_view StripsOf(const kernels::PackedWeights& packed) {
    return {reinterpret_cast<const char*>(packed.strips.data()), packed.strips.size()};
  }

  // Floats are rounded to `bits`. Stored blocks keep their own.
  kernels::PackedWeights AsBlocks(const StoredTensor& tensor, size_t first, size_t count,
                                  size_t bits) {
    kernels::PackedWeights packed{WeightFormat::kBlocks, 0, tensor.depth, 0, {}, {}, {}};
    if (tensor.bits > 0) {
      const std::vector<kernels::Block> stored = tensor.blocks(first, count);
      const auto copy = [&](size_t row, std::span<kernels::Block> blocks) {
        std::copy_n(&stored[row * blocks.size()], blocks.size(), blocks.begin());
      };
      AppendBlocks(device_, count, tensor.bits, copy, packed);
    } else {
      const std::vector<float> weights = tensor.Floats(first, count);
      const auto round = [&](size_t row, std::span<kernels::Block> blocks) {
        QuantizeBlocks(std::span(weights).subspan(row * tensor.depth, tensor.depth), bits, blocks);
      };
      AppendBlocks(device_, count, bits, round, packed);
    }
    return packed;
  }

  // Some of a part's rows, and zeros to fill their last panel.
  kernels::PackedWeights PackRows(Role role, size_t layer, size_t first, WeightFormat format) {
    const StoredTensor& tensor = source_.Get(role, layer);
    const size_t count = std::min(kRowsAtOnce, tensor.rows - first);
    if (format == WeightFormat::kBlocks) {
      const bool int4 = config_.precision == Precision::kInt4;
      return AsBlocks(tensor, first, count,
                      int4 ? BitsInInt4(role, layer, source_.shape.layers) : 8);
    }
    std::vector<float> rows = tensor.Floats(first, count);
    rows.resize(RoundUp(count, kernels::kPanelColumns) * tensor.depth);
    return PackWeights(device_, rows, tensor.depth, format,
                       std::gcd(kernels::kMaxBlock, tensor.depth));
  }

  void PackMatrix(const std::string& name, Roles parts, size_t layer) {
    const WeightFormat format = FormatOf(parts, layer);
    kernels::PackedWeights whole{};
    uint64_t written = 0;
    const auto append = [&](kernels::PackedWeights more, const ChunkSink& sink) {
      sink(StripsOf(more));
      for (kernels::Panel& panel : more.panels) panel.offset += written;
      written += std::exchange(more.strips, {}).size();
      if (whole.columns == 0) return void(whole = std::move(more));
      whole.columns += more.columns;
      whole.scales.insert(whole.scales.end(), more.scales.begin(), more.scales.end());
      whole.panels.insert(whole.panels.end(), more.panels.begin(), more.panels.end());
    };
    writer_.AddChunks(StripsName(name), [&](const ChunkSink& sink) {
      for (const Role role : parts) {
        for (size_t first = 0; first < source_.Get(role, layer).rows; first += kRowsAtOnce) {
          append(PackRows(role, layer, first, format), sink);
        }
      }
    });
    WriteAllButStrips(writer_, name, whole, std::vector<float>(whole.columns));
  }

  const DecoderSource& source_;
  const TranslatorConfig& config_;
  kernels::Device& device_;
  PackWriter& writer_;
};

nn::Decoder ReadDecoder(const Pack& pack) {
  const auto gain = [&](const std::string& name) { return pack.Array<float>(name).data(); };
  nn::Decoder decoder{
      .shape = pack.Value<nn::DecoderShape>("shape"),
      .file = &pack.file(),
      .embeddings = pack.Bytes(pack.Has("embeddings") ? "embeddings" : StripsName("head")),
      .embedding_element = pack.Value<Element>("embedding_element"),
      .embedding_bits = pack.Value<size_t>("embedding_bits"),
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
  const DecoderFiles files(config);
  Config storage;
  storage.cache_dir = config.cache_dir;
  storage.verify_cache = config.verify_cache;
  const Cache cache(storage);
  const char* kind = config.precision == Precision::kFp32   ? "decoder-fp32"
                     : config.precision == Precision::kInt4 ? "decoder-int4"
                                                            : "decoder-int8";
  const Pack pack =
      cache.Get(cache.PathOf(kind, {files.Fingerprint(cache)}), [&](PackWriter& writer) {
        DecoderPacker(files.source(), config, device, writer).Run();
        files.RequireUnchanged();
        malloc_trim(0);  // Or the heap would keep what the tokenizer's description took.
      });
  // Verifying has paged in the embeddings, which should not stay resident.
  if (config.verify_cache) pack.file().Evict();
  return {files.name(),
          files.aliases(),
          pack,
          text::ByteBpe(pack.Bytes("tokenizer")),
          ReadDecoder(pack),
          pack.Array<int32_t>("end_tokens")};
}

}  // namespace xiyi::models
