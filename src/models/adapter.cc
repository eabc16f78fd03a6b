#include "models/adapter.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "base/error.h"
#include "models/packed_encoder.h"

namespace xiyi::models {
namespace {

constexpr std::string_view kDefaultExtractLayers = "10";
constexpr size_t kMaxRank = 1024;
constexpr float kExtractEpsilon = 1e-5F;

// Reads an adapter's tensors, and tracks them so that unused ones can be refused.
class AdapterReader {
 public:
  explicit AdapterReader(const Checkpoint& adapter) : adapter_(adapter) {
    if (Metadata("format") != "xiyi-adapter") {
      Fail(ErrorCode::kModel, "{} is not an xiyi adapter: its metadata has no format xiyi-adapter",
           adapter.file);
    }
    if (Metadata("version") != "1" && Metadata("version") != "2") {
      Fail(ErrorCode::kModel,
           "{} has adapter format version \"{}\", and this xiyi reads versions 1 and 2",
           adapter.file, Metadata("version"));
    }
  }

  std::string_view Metadata(const std::string& key, std::string_view absent = {}) const {
    const auto entry = adapter_.metadata.find(key);
    return entry == adapter_.metadata.end() ? absent : entry->second;
  }

  void CheckBase(const ModelSource& base) const {
    if (Metadata("base") == kDefaultModelName) return base.RequireDefault();
    if (base.IsDefault()) {
      Fail(ErrorCode::kModel, "{} does not match the model: it was trained for \"{}\", not for {}",
           adapter_.file, Metadata("base"), kDefaultModelName);
    }
  }

  size_t Layers(const std::string& key, std::string_view absent, size_t fewest, size_t most) const {
    const std::string_view text = Metadata(key, absent);
    size_t layers = SIZE_MAX;
    if (std::from_chars(text.begin(), text.end(), layers).ptr != text.end() || layers < fewest ||
        layers > most) {
      Fail(ErrorCode::kModel, "{} does not match the model: {} is {}, not from {} to {}",
           adapter_.file, key, text, fewest, most);
    }
    return layers;
  }

  Calibration CalibrationOf(const std::string& part, std::string_view default_offset) const {
    const Calibration fit{Number(part + "_scale", "1"), Number(part + "_offset", default_offset)};
    if (fit.scale <= 0)
      Fail(ErrorCode::kModel, "{}: {}_scale must be above 0", adapter_.file, part);
    return fit;
  }

  // Zeros, if the adapter has no such tensor.
  std::vector<float> TakeOptional(const std::string& name, const Shape& shape, size_t size) {
    return adapter_.Has(name) ? Take(name, shape) : std::vector<float>(size);
  }

  std::vector<float> Take(const std::string& name, const Shape& shape) {
    taken_.insert(name);
    return adapter_.Floats(name, shape);
  }

  bool Changes(const std::string& part, const Linear& linear) const {
    return adapter_.Has(part + linear.name + ".a");
  }

  // weights += b·a
  void Merge(const std::string& part, const Linear& linear, std::vector<float>& weights,
             kernels::Device& device) {
    const std::string name = part + linear.name;
    const Shape& shape = adapter_.Get(name + ".a").shape;
    const size_t rank = std::clamp<size_t>(shape.empty() ? 0 : shape[0], 1, kMaxRank);
    const std::vector<float> a = Take(name + ".a", {rank, linear.inputs});
    std::vector<float> transposed(a.size());
    for (size_t i = 0; i < a.size(); ++i)
      transposed[i % linear.inputs * rank + i / linear.inputs] = a[i];
    const std::vector<float> change =
        kernels::MultiplyOnce(device, Take(name + ".b", {linear.outputs, rank}), transposed, rank);
    std::ranges::transform(weights, change, weights.begin(), std::plus());
  }

  void CheckAllTaken() const {
    for (const auto& [name, tensor] : adapter_.tensors) {
      if (taken_.contains(name)) continue;
      Fail(ErrorCode::kModel, "{} does not match the model: its tensor {} has no place in it",
           adapter_.file, name);
    }
  }

 private:
  float Number(const std::string& key, std::string_view absent) const {
    const std::string_view text = Metadata(key, absent);
    float value = NAN;
    if (std::from_chars(text.begin(), text.end(), value).ptr != text.end() ||
        !std::isfinite(value)) {
      Fail(ErrorCode::kModel, "{}: {} is \"{}\", which is not a number", adapter_.file, key, text);
    }
    return value;
  }

  const Checkpoint& adapter_;
  std::set<std::string> taken_;
};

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

}  // namespace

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
    const auto changes = [&](const Linear& linear) { return adapter.Changes(part, linear); };
    const auto differs = [&](size_t layer) {
      return std::ranges::any_of(LinearsOf(architecture, layer), changes);
    };
    const auto merge = [&](const Linear& linear, std::vector<float>& weights) {
      if (changes(linear)) adapter.Merge(part, linear, weights, device);
    };
    packer.PackMatrices(common(), {part, layers, differs, merge}, config.on_progress);
  };
  const size_t extract_layers =
      adapter.Layers("extract_layers", kDefaultExtractLayers, 2, architecture.layers);
  writer.AddValue("extract.layers", extract_layers);
  writer.AddValue("extract.separate",
                  adapter.Layers("extract_separate_layers", "0", 0, extract_layers - 1));
  writer.AddValue("classify.separate",
                  adapter.Layers("classify_separate_layers", "0", 0, architecture.layers - 1));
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
          .score_bias = adapter.Value<float>("classify.score_bias")};
}

}  // namespace xiyi::models
