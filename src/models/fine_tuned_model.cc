#include "models/fine_tuned_model.h"

#include <optional>

#include "base/error.h"
#include "models/fine_tuned_source.h"
#include "models/head_settings.h"
#include "models/hub/sha256.h"
#include "models/packed_encoder.h"
#include "models/precision_check.h"

namespace xiyi::models {
namespace {

// The names of a sequence classifier's two linear maps, the first within `prefix` for a BERT.
std::array<std::string, 2> ClassifierNames(Layout layout, const std::string& prefix) {
  switch (layout) {
    case Layout::kBert:
      return {prefix + "pooler.dense", "classifier"};
    case Layout::kRoberta:
      return {"classifier.dense", "classifier.out_proj"};
    case Layout::kDistilBert:
      return {"pre_classifier", "classifier"};
    case Layout::kDeberta:
      break;
  }
  return {"pooler.dense", "classifier"};
}

// What the names of the encoder's tensors begin with, such as "bert.". It may be empty.
std::string PrefixOf(const Checkpoint& checkpoint) {
  constexpr std::string_view kTable = "embeddings.word_embeddings.weight";
  for (const auto& [name, tensor] : checkpoint.tensors) {
    if (name.ends_with(kTable)) return name.substr(0, name.size() - kTable.size());
  }
  Fail(ErrorCode::kModel, "{} has no tensor {}", checkpoint.file, kTable);
}

DenseMatrix LinearMap(const Checkpoint& checkpoint, const std::string& name, size_t outputs,
                      size_t inputs, bool has_bias = true) {
  return {checkpoint.Floats(name + ".weight", {outputs, inputs}),
          has_bias ? checkpoint.Floats(name + ".bias", {outputs}) : std::vector<float>(outputs)};
}

class FineTunedLoader {
 public:
  FineTunedLoader(const Config& config, kernels::Device& device)
      : config_(config),
        device_(device),
        cache_(config),
        source_(config, cache_),
        architecture_(Architecture::Read(source_.folder() / "config.json", Family::kFineTuned)),
        head_(HeadSettings::Read(source_.folder(), architecture_)) {}

  FineTunedModel Load() {
    const Pack frame = Get("frame", [&](PackWriter& writer) { PackFrame(writer); });
    FineTunedModel model{.info = head_.info,
                         .tokenizer = ReadPretrainedTokenizer(frame),
                         .encoder = ReadCommonWeights(frame),
                         .poolings = head_.poolings,
                         .pools_prompt = head_.pools_prompt,
                         .packs = {frame}};
    model.info.name = source_.name();
    model.info.version =
        KindOfPack(hub::Sha256(source_.fingerprint()).substr(0, 12), config_.precision);

    const CommonWeights common = {model.encoder, FramerOf(model.tokenizer), Sentences::kBilingual};
    const auto add_matrices = [&](const Pack& pack) {
      ReadMatrices(model.packs.emplace_back(pack), "", model.encoder);
    };
    add_matrices(Get(KindOfPack("matrices", config_.precision), [&](PackWriter& writer) {
      Packer(writer).PackMatrices(common, {"", architecture_.layers}, config_.on_progress);
    }));
    if (config_.precision == Precision::kInt8) {
      add_matrices(Get("precise", [&](PackWriter& writer) {
        const Fp32Encoder exact = Packer(writer).InFp32(common, {"", architecture_.layers});
        PackPreciseMatrices({"", model.encoder, exact.encoder}, common, device_,
                            config_.on_progress, writer);
      }));
    }
    ReadHead(frame, model);
    return model;
  }

 private:
  Pack Get(std::string_view kind, const std::function<void(PackWriter&)>& build) const {
    return cache_.Get(cache_.PathOf(kind, {source_.fingerprint(), "fine-tuned"}),
                      [&](PackWriter& writer) {
                        build(writer);
                        source_.RequireUnchanged();
                      });
  }

  const Checkpoint& Weights() {
    return checkpoint_ ? *checkpoint_ : checkpoint_.emplace(OpenWeights(source_.folder()));
  }

  EncoderPacker Packer(PackWriter& writer) {
    return {Weights(), PrefixOf(Weights()), architecture_, config_.precision, device_, writer};
  }

  Framer FramerOf(const PretrainedTokenizer& tokenizer) const {
    const auto& [before, between, after, typed] = tokenizer.framing;
    return {.tokenize = [text = tokenizer.text](std::string_view s) { return text->Encode(s); },
            .before = {before.begin(), before.end()},
            .after = {after.begin(), after.end()},
            .max_tokens = head_.info.max_tokens};
  }

  void PackFrame(PackWriter& writer) {
    EncoderPacker packer = Packer(writer);
    const size_t width = architecture_.width;
    const size_t labels = head_.info.labels.size();
    std::vector<DenseMatrix> projections;
    if (head_.info.kind == ModelKind::kSequenceClassifier) {
      const auto [first, last] = ClassifierNames(architecture_.layout, PrefixOf(Weights()));
      packer.PackHead("head", LinearMap(Weights(), first, width, width));
      projections.push_back(LinearMap(Weights(), last, labels, width));
    } else if (head_.info.kind == ModelKind::kTokenClassifier) {
      DenseMatrix tags = LinearMap(Weights(), "classifier", labels, width);
      tags.bias.resize(RoundUp(labels, kernels::kPanelColumns));
      tags.weights.resize(tags.bias.size() * width);
      packer.PackHead("head", std::move(tags));
    }
    for (const HeadSettings::Dense& dense : head_.dense) {
      projections.push_back(LinearMap(OpenWeights(dense.folder), "linear", dense.outputs,
                                      dense.inputs, dense.has_bias));
    }
    for (size_t i = 0; i < projections.size(); ++i) {
      writer.Add(Formatted("projection.{}", i), projections[i].weights);
      writer.Add(Formatted("projection.{}.bias", i), projections[i].bias);
    }
    packer.PackCommonWeights(
        PackPretrainedTokenizer(source_.folder(), head_.info.type, head_.lower_case, writer));
  }

  void ReadHead(const Pack& frame, FineTunedModel& model) const {
    if (frame.Has("head")) model.encoder.head.matrix = ReadMatrix(frame, "head");
    if (head_.info.kind == ModelKind::kSequenceClassifier) {
      model.encoder.head.activation = head_.activation;
    }
    for (size_t i = 0; frame.Has(Formatted("projection.{}", i)); ++i) {
      model.projections.push_back({frame.Array<float>(Formatted("projection.{}", i)),
                                   frame.Array<float>(Formatted("projection.{}.bias", i)),
                                   i < head_.dense.size() && head_.dense[i].tanh});
    }
  }

  const Config& config_;
  kernels::Device& device_;
  const Cache cache_;
  const FineTunedSource source_;
  const Architecture architecture_;
  const HeadSettings head_;
  std::optional<Checkpoint> checkpoint_;
};

}  // namespace

FineTunedModel LoadFineTunedModel(const Config& config, kernels::Device& device) {
  return FineTunedLoader(config, device).Load();
}

}  // namespace xiyi::models
