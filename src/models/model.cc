#include "models/model.h"

#include <cmath>

#include "base/error.h"
#include "models/adapter.h"
#include "models/cache.h"
#include "models/hub/sha256.h"
#include "models/packed_encoder.h"
#include "models/source.h"

namespace xiyi::models {
namespace {

constexpr size_t kMaxTokenizerBytes = 128 << 20;

void PackRexHead(const Checkpoint& checkpoint, size_t width, EncoderPacker& packer,
                 PackWriter& writer) {
  const auto both = [&](const std::string& suffix, const Shape& shape) {
    std::vector<float> values = checkpoint.Floats("ffnq" + suffix, shape);
    std::ranges::copy(checkpoint.Floats("ffnk" + suffix, shape), std::back_inserter(values));
    return values;
  };
  packer.PackHead("head", {both(".weight", {width, width}), both(".bias", {width})});

  const std::vector<float> frequencies = checkpoint.Floats("rotary_emb.freqs", {width / 2});
  std::vector<float> rope_table;
  for (size_t position = 0; position < kRexSequenceTokens; ++position) {
    for (const float frequency : frequencies) {
      const float angle = static_cast<float>(position) * frequency;
      rope_table.insert(rope_table.end(), {std::cos(angle), std::sin(angle)});
    }
  }
  writer.Add("rotations", rope_table);
}

template <typename Tokenizer>
CommonWeights CommonWeightsOf(const Pack& pack, const Tokenizer& tokenizer) {
  return {ReadCommonWeights(pack), ReadSpecialTokens(pack),
          [tokenizer](std::string_view text) { return tokenizer.Encode(text); }};
}

class Loader {
 public:
  Loader(const Config& config, kernels::Device& device)
      : config_(config), device_(device), cache_(config), source_(config, cache_) {}

  Model Load() {
    auto weights = source_.family() == Family::kRex ? Weights(LoadRex()) : Weights(LoadAdapted());
    return {std::move(weights), std::move(packs_), std::move(built_), source_.IsDefault(),
            InPrecision(hub::Sha256(source_.fingerprint() + adapter_fingerprint_).substr(0, 12))};
  }

 private:
  using Weights = decltype(Model::weights);

  std::string InPrecision(std::string_view kind) const {
    return Formatted("{}-{}", kind, config_.precision == Precision::kInt8 ? "int8" : "fp32");
  }

  // Every instruction set reads the same layout, so that is no part of a pack's name.
  Pack Get(std::string_view kind, std::string_view fingerprint,
           const std::function<void(PackWriter&)>& build) {
    const fs::path path = cache_.PathOf(kind, {source_.fingerprint(), fingerprint});
    return packs_.emplace_back(cache_.Get(path, [&](PackWriter& writer) {
      build(writer);
      source_.RequireUnchanged();
      built_.push_back(path);
    }));
  }

  EncoderPacker Packer(const char* prefix, PackWriter& writer) {
    const ModelSource::Files& files = source_.Open();
    return {files.checkpoint, prefix, files.architecture, config_.precision, device_, writer};
  }

  Pack GetMatrices(const char* prefix, const CommonWeights& common) {
    return Get(InPrecision("matrices"), "", [&](PackWriter& writer) {
      Packer(prefix, writer)
          .PackMatrices(common, {"", common.encoder.layers.size()}, config_.on_progress);
    });
  }

  AdaptedModel LoadAdapted() {
    std::optional<Pack> kept;
    const auto common_pack = [&]() -> const Pack& {
      if (kept) return *kept;
      return kept.emplace(Get("frame", "", [&](PackWriter& writer) {
        const fs::path tokenizer = source_.Open().folder / "tokenizer.json";
        const size_t ids = PackUnigram(ReadFile(tokenizer, kMaxTokenizerBytes), tokenizer, writer);
        Packer("deberta.", writer).PackCommonWeights(ids);
      }));
    };
    const auto common = [&] { return CommonWeightsOf(common_pack(), ReadUnigram(common_pack())); };
    // The adapter comes first, so that one for another base is refused before anything slow.
    const AdapterSource adapter(config_.adapter, cache_);
    adapter_fingerprint_ = adapter.fingerprint();
    const Pack changes =
        Get(InPrecision("adapter"), adapter.fingerprint(), [&](PackWriter& writer) {
          PackAdapter(adapter.Open(), source_, common, config_, device_, writer);
        });
    const Pack matrices = GetMatrices("deberta.", common());
    return ReadAdaptedModel(common_pack(), matrices, changes);
  }

  RexModel LoadRex() {
    if (!config_.adapter.empty()) {
      Invalid("RexUniNLU takes no adapter; only the default model does");
    }
    const Pack pack = Get("frame", "", [&](PackWriter& writer) {
      const ModelSource::Files& files = source_.Open();
      const fs::path vocabulary = files.folder / "vocab.txt";
      const fs::path settings = files.folder / "tokenizer_config.json";
      const size_t ids = PackWordPiece(
          ReadFile(vocabulary, kMaxTokenizerBytes),
          fs::exists(settings) ? ReadFile(settings, kMaxTokenizerBytes) : "{}", vocabulary, writer);
      EncoderPacker packer = Packer("plm.", writer);
      PackRexHead(files.checkpoint, files.architecture.width, packer, writer);
      packer.PackCommonWeights(ids);
    });
    RexModel model{ReadWordPiece(pack), ReadSpecialTokens(pack), ReadCommonWeights(pack),
                   pack.Array<float>("rotations")};
    ReadMatrices(GetMatrices("plm.", CommonWeightsOf(pack, model.tokenizer)), "", model.encoder);
    model.encoder.head.matrix = ReadMatrix(pack, "head");
    return model;
  }

  const Config& config_;
  kernels::Device& device_;
  Cache cache_;
  ModelSource source_;
  std::string adapter_fingerprint_;
  std::vector<Pack> packs_;
  std::vector<fs::path> built_;
};

}  // namespace

Model LoadModel(const Config& config, kernels::Device& device) {
  return Loader(config, device).Load();
}

}  // namespace xiyi::models
