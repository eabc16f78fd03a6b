#include "models/model.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "models/adapter_pack.h"
#include "models/adapter_reader.h"
#include "models/hub/sha256.h"
#include "models/pack.h"
#include "models/packed_encoder.h"
#include "models/precision_check.h"
#include "models/source.h"
#include "models/tagger.h"

// Loads an encoder. docs/models.md describes the format of the default model's adapter.
namespace xiyi::models {
namespace {

constexpr std::string_view kDefaultExtractLayers = "10";
constexpr float kExtractEpsilon = 1e-5F;

// One matrix, with its columns in the order of ExtractColumn.
void PackExtractHead(AdapterReader& adapter, size_t width, EncoderPacker& packer) {
  std::vector<float> weights;
  std::vector<float> bias;
  for (const char* map : {"start.q", "start.k", "end.q", "end.k", "span.q", "span.k"}) {
    const std::string name = Formatted("extract.{}", map);
    std::ranges::copy(adapter.Take(name, {kExtractWidth, width}), std::back_inserter(weights));
    std::ranges::copy(adapter.Take(name + "b", {kExtractWidth}), std::back_inserter(bias));
  }
  packer.PackHead("extract.head", {std::move(weights), std::move(bias)});
}

// If the adapter has no trim head it is all zeros, so the first choice, no trimming, always wins.
void PackTrimHead(AdapterReader& adapter, const std::string& name, PackWriter& writer) {
  writer.Add(name, adapter.TakeOptional(name, {kTrims, kExtractWidth}, kTrims * kExtractWidth));
  writer.Add(name + "b", adapter.TakeOptional(name + "b", {kTrims}, kTrims));
}

TrimHead ReadTrimHead(const Pack& pack, const std::string& name) {
  return {pack.Array<float>(name), pack.Array<float>(name + "b")};
}

void PackWordVectors(AdapterReader& adapter, PackWriter& writer) {
  constexpr float kLargestExactId = 1 << 24;
  const size_t count = adapter.Rows("words.ids");
  if (count == 0) return;
  std::vector<int32_t> ids;
  for (const float id : adapter.Take("words.ids", {count})) {
    const bool is_id = id >= 0 && id <= kLargestExactId;
    if (!is_id || (!ids.empty() && static_cast<int32_t>(id) <= ids.back())) {
      Fail(ErrorCode::kModel, "{}: words.ids must be token ids in rising order", adapter.file());
    }
    ids.push_back(static_cast<int32_t>(id));
  }
  writer.Add("words.ids", ids);
  writer.Add("words.vectors", adapter.Take("words.vectors", {count, kWordWidth}));
}

// A class's score is the logit of entailment less that of contradiction, calibrated, which is one
// linear map.
void PackClassifyHead(const Checkpoint& base, size_t width, Calibration calibration,
                      EncoderPacker& packer, PackWriter& writer) {
  packer.PackHead("classify.head", {base.Floats("pooler.dense.weight", {width, width}),
                                    base.Floats("pooler.dense.bias", {width})});
  std::vector<float> weights = base.Floats("classifier.weight", {3, width});
  for (size_t i = 0; i < width; ++i) {
    weights[i] = (weights[i] - weights[2 * width + i]) * calibration.scale;
  }
  const std::vector<float> bias = base.Floats("classifier.bias", {3});
  writer.Add("classify.score", std::span(weights).first(width));
  writer.AddValue("classify.score_bias", calibration(bias[0] - bias[2]));
}

// Packs both heads, and the matrices that the adapter changes with its LoRA update merged in.
// `common` is called only after the adapter is found to match the base.
void PackAdapter(const Checkpoint& checkpoint, ModelSource& base,
                 const std::function<CommonWeights()>& common, const Config& config,
                 kernels::Device& device, PackWriter& writer) {
  AdapterReader adapter(checkpoint);
  adapter.CheckBase(base);
  const ModelSource::Files& files = base.Open();
  const Architecture& architecture = files.architecture;
  EncoderPacker packer(files.checkpoint, "deberta.", architecture, config.precision, device,
                       writer);

  const auto pack_part = [&](const std::string& part, size_t layers) {
    packer.PackMatrices(common(), adapter.VariantOf(part, layers, architecture, device),
                        config.on_progress);
  };
  const size_t extract_layers =
      adapter.Count("extract_layers", kDefaultExtractLayers, 2, architecture.layers);
  writer.AddValue("extract.layers", extract_layers);
  writer.AddValue("extract.separate",
                  adapter.Count("extract_separate_layers", "0", 0, extract_layers - 1));
  writer.AddValue("classify.separate",
                  adapter.Count("classify_separate_layers", "0", 0, architecture.layers - 1));
  writer.AddValue("extract.prompts", adapter.Count("extract_prompts", "1", 1, 2));
  writer.AddValue("classify.prompts", adapter.Count("classify_prompts", "1", 1, 2));
  writer.AddValue("extract.tuned", adapter.Count("extract_tuned", "0", 0, 1));
  writer.AddValue("classify.lone_offset", adapter.Number("classify_lone_offset", "0"));
  writer.AddValue("classify.few_scale", adapter.Scale("classify_few_scale"));
  PackWordVectors(adapter, writer);
  PackExtractHead(adapter, architecture.width, packer);
  writer.AddValue("extract.calibration", adapter.CalibrationOf("extract", "-5"));
  PackTrimHead(adapter, "extract.start.trim", writer);
  PackTrimHead(adapter, "extract.end.trim", writer);
  pack_part("extract.", extract_layers);
  PackClassifyHead(files.checkpoint, architecture.width, adapter.CalibrationOf("classify", "0"),
                   packer, writer);
  pack_part("classify.", architecture.layers);
  adapter.CheckAllTaken();
}

AdaptedModel ReadAdaptedModel(const Pack& common, const Pack& matrices, const Pack& adapter) {
  nn::Encoder extractor = ReadCommonWeights(common);
  ReadMatrices(matrices, "", extractor);
  nn::Encoder classifier = extractor;
  extractor.layers.resize(adapter.Value<size_t>("extract.layers"));
  extractor.separate_layers = adapter.Value<size_t>("extract.separate");
  classifier.separate_layers = adapter.Value<size_t>("classify.separate");
  ReadMatrices(adapter, "extract.", extractor);
  extractor.head = {.norm = kernels::Norm{.epsilon = kExtractEpsilon},
                    .matrix = ReadMatrix(adapter, "extract.head")};
  ReadMatrices(adapter, "classify.", classifier);
  classifier.head = {.norm = std::nullopt,
                     .matrix = ReadMatrix(adapter, "classify.head"),
                     .activation = kernels::Activation::kGelu};
  return {.tokenizer = ReadUnigram(common),
          .special = ReadSpecialTokens(common),
          .extractor = std::move(extractor),
          .classifier = std::move(classifier),
          .span_calibration = adapter.Value<Calibration>("extract.calibration"),
          .start_trim = ReadTrimHead(adapter, "extract.start.trim"),
          .end_trim = ReadTrimHead(adapter, "extract.end.trim"),
          .score_weights = adapter.Array<float>("classify.score"),
          .score_bias = adapter.Value<float>("classify.score_bias"),
          .lone_offset = adapter.Value<float>("classify.lone_offset"),
          .few_scale = adapter.Value<float>("classify.few_scale"),
          .words = {adapter.Array<int32_t>("words.ids"), adapter.Array<float>("words.vectors")},
          .marks_parents = adapter.Value<size_t>("extract.prompts") == 2,
          .reads_grades = adapter.Value<size_t>("classify.prompts") == 2,
          .extractor_tuned = adapter.Value<size_t>("extract.tuned") == 1};
}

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
  const SpecialTokens special = ReadSpecialTokens(pack);
  return {ReadCommonWeights(pack),
          {[tokenizer](std::string_view text) { return tokenizer.Encode(text); },
           {special.cls},
           {special.sep}}};
}

class Loader {
 public:
  Loader(const Config& config, kernels::Device& device)
      : config_(config), device_(device), cache_(config), source_(config, cache_) {}

  Model Load() {
    auto weights = source_.family() == Family::kRex ? Weights(LoadRex()) : Weights(LoadAdapted());
    return {std::move(weights), std::move(packs_), std::move(built_),
            InPrecision(hub::Sha256(source_.fingerprint() + adapter_fingerprint_).substr(0, 12))};
  }

  Tagger LoadTagger() {
    const Pack own = Get(InPrecision("tagger"), TaggerFingerprint(), [&](PackWriter& writer) {
      EncoderPacker packer = Packer("deberta.", writer);
      PackTagger(source_.Open().architecture, Common(), packer, device_, config_.on_progress,
                 writer);
    });
    const Pack matrices = GetMatrices("deberta.", Common());
    return ReadTagger(Frame(), matrices, own);
  }

 private:
  using Weights = decltype(Model::weights);

  std::string InPrecision(std::string_view kind) const {
    return KindOfPack(kind, config_.precision);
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

  const Pack& Frame() {
    if (frame_) return *frame_;
    return frame_.emplace(Get("frame", "", [&](PackWriter& writer) {
      const fs::path tokenizer = source_.Open().folder / "tokenizer.json";
      const size_t ids = PackUnigram(ReadFile(tokenizer, kMaxTokenizerBytes), tokenizer, writer);
      Packer("deberta.", writer).PackCommonWeights(ids);
    }));
  }

  CommonWeights Common() { return CommonWeightsOf(Frame(), ReadUnigram(Frame())); }

  AdaptedModel LoadAdapted() {
    const auto common = [&] { return Common(); };
    // The adapter comes first, so that one for another base is refused before anything slow.
    const AdapterSource adapter(config_.adapter, cache_);
    adapter_fingerprint_ = adapter.fingerprint();
    const Pack changes =
        Get(InPrecision("adapter"), adapter.fingerprint(), [&](PackWriter& writer) {
          PackAdapter(adapter.Open(), source_, common, config_, device_, writer);
        });
    const Pack matrices = GetMatrices("deberta.", common());
    AdaptedModel model = ReadAdaptedModel(Frame(), matrices, changes);
    // The default model's agreement with fp32 has been measured, on far more than the check reads.
    if (config_.precision == Precision::kFp32 || source_.IsDefault()) return model;
    const std::array parts = {std::pair("extract.", &model.extractor),
                              std::pair("classify.", &model.classifier)};
    const Pack precise = Get("precise", adapter.fingerprint(), [&](PackWriter& writer) {
      const Checkpoint file = adapter.Open();
      AdapterReader reader(file);
      for (const auto& [part, encoder] : parts) {
        const Fp32Encoder exact =
            Packer("deberta.", writer)
                .InFp32(common(), reader.VariantOf(part, encoder->layers.size(),
                                                   source_.Open().architecture, device_));
        PackPreciseMatrices({part, *encoder, exact.encoder}, common(), device_, config_.on_progress,
                            writer);
      }
    });
    for (const auto& [part, encoder] : parts) ReadMatrices(precise, part, *encoder);
    return model;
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
    const CommonWeights common = CommonWeightsOf(pack, model.tokenizer);
    ReadMatrices(GetMatrices("plm.", common), "", model.encoder);
    if (config_.precision == Precision::kInt8) {
      const Pack precise = Get("precise", "", [&](PackWriter& writer) {
        const Fp32Encoder exact =
            Packer("plm.", writer).InFp32(common, {"", model.encoder.layers.size()});
        PackPreciseMatrices({"", model.encoder, exact.encoder}, common, device_,
                            config_.on_progress, writer);
      });
      ReadMatrices(precise, "", model.encoder);
    }
    model.encoder.head.matrix = ReadMatrix(pack, "head");
    return model;
  }

  const Config& config_;
  kernels::Device& device_;
  Cache cache_;
  ModelSource source_;
  std::optional<Pack> frame_;  // The default family's.
  std::string adapter_fingerprint_;
  std::vector<Pack> packs_;
  std::vector<fs::path> built_;
};

}  // namespace

Model LoadModel(const Config& config, kernels::Device& device) {
  return Loader(config, device).Load();
}

Tagger LoadTagger(const Config& config, kernels::Device& device) {
  Config own = config;
  own.precision = Precision::kInt8;
  if (!NamesDefaultModel(config)) own.model.clear();
  return Loader(own, device).LoadTagger();
}

void RemoveAdapterPacks(const Config& config) {
  const Cache cache(config);
  const ModelSource source(config, cache);
  const AdapterSource adapter(config.adapter, cache);
  for (const std::string& kind :
       {KindOfPack("adapter", Precision::kInt8), KindOfPack("adapter", Precision::kFp32),
        std::string("precise")}) {
    const fs::path pack = cache.PathOf(kind, {source.fingerprint(), adapter.fingerprint()});
    std::error_code ignored;
    fs::remove(pack, ignored);
    fs::remove(pack.string() + ".lock", ignored);
  }
}

}  // namespace xiyi::models
