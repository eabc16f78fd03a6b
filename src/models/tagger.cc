#include "models/tagger.h"

#include "models/adapter_reader.h"

extern "C" const char xiyi_tagger_begin[], xiyi_tagger_end[];

namespace xiyi::models {

std::string_view TaggerFingerprint() { return XIYI_TAGGER_SHA256; }

void PackTagger(const Architecture& architecture, const CommonWeights& common,
                EncoderPacker& packer, kernels::Device& device, const ProgressCallback& progress,
                PackWriter& writer) {
  constexpr size_t kHeadRows = 128;
  const Checkpoint file =
      ReadSafetensors({+xiyi_tagger_begin, +xiyi_tagger_end}, "the built-in tagger");
  AdapterReader tagger(file);
  const size_t layers = tagger.Count("describe_layers", "", 2, architecture.layers);
  writer.AddValue("layers", layers);
  writer.Add("transitions", tagger.Take("describe.transitions", {kTags, kTags}));
  packer.PackHead("head", {tagger.Take("describe.head", {kHeadRows, architecture.width}),
                           tagger.Take("describe.headb", {kHeadRows})});
  packer.PackMatrices(common, tagger.VariantOf("describe.", layers, architecture, device),
                      progress);
  tagger.CheckAllTaken();
}

Tagger ReadTagger(const Pack& common, const Pack& matrices, const Pack& own) {
  constexpr float kEpsilon = 1e-5F;
  nn::Encoder encoder = ReadCommonWeights(common);
  ReadMatrices(matrices, "", encoder);
  encoder.layers.resize(own.Value<size_t>("layers"));
  ReadMatrices(own, "describe.", encoder);
  encoder.head = {.norm = kernels::Norm{.epsilon = kEpsilon}, .matrix = ReadMatrix(own, "head")};
  return {ReadUnigram(common),
          ReadSpecialTokens(common),
          std::move(encoder),
          own.Array<float>("transitions"),
          {common, matrices, own}};
}

}  // namespace xiyi::models
