// The whole way from a checkpoint, through its pack, to logits.
#include <cmath>

#include "generation/reference_decoder.h"
#include "kernels/each_isa.h"
#include "models/packed_decoder.h"
#include "support/errors.h"
#include "support/random.h"
#include "support/temporary_folder.h"

namespace xiyi::testing {
namespace {

constexpr size_t kTokens = 37;

// With a head of its own, and six query heads of 32 to one of keys, which leaves spare columns.
TinyDecoder Llama() {
  TinyDecoder model;
  model.config.update({{"model_type", "llama"},
                       {"rope_scaling", nullptr},
                       {"tie_word_embeddings", false},
                       {"num_key_value_heads", 1}});
  model.weights["lm_head.weight"] = {{TinyDecoder::kVocabulary, 64},
                                     Random(8).Normal(TinyDecoder::kVocabulary * 64, 0.2F)};
  for (auto& [name, tensor] : model.weights) {
    if (!name.ends_with("k_proj.weight") && !name.ends_with("v_proj.weight")) continue;
    tensor.shape[0] /= 2;
    tensor.values.resize(tensor.values.size() / 2);
  }
  return model;
}

class DecoderTest : public kernels::EachIsa {
 protected:
  DecoderTest() {
    Random random(2);
    for (int32_t& id : ids_) id = static_cast<int32_t>(random.Below(TinyDecoder::kVocabulary));
  }

  template <typename Body>
  void ForEachDecoder(const Body& body) {
    for (const TinyDecoder& tiny : {TinyDecoder(), Llama()}) {
      const TemporaryFolder folder;
      TranslatorConfig config = tiny.Write(folder.path());
      for (const Precision precision : {Precision::kFp32, Precision::kInt8}) {
        config.precision = precision;
        body(tiny, models::LoadLanguageModel(config, device_).decoder, precision);
      }
    }
  }

  // After each piece of the tokens, which go in so many at a step. Pages begin as NaN.
  std::vector<float> Logits(kernels::Device& device, const nn::Decoder& decoder, size_t piece,
                            size_t pieces_at_once) {
    std::vector<std::vector<std::byte>> memory(
        3, std::vector(decoder.shape.PageBytes(), ~std::byte{}));
    const std::array pages = {memory[2].data(), memory[0].data(), memory[1].data()};
    std::vector<float> logits;
    for (size_t at = 0; at < kTokens;) {
      std::vector<nn::Feed> feeds;
      for (; feeds.size() < pieces_at_once && at < kTokens; at += piece) {
        feeds.push_back(
            {std::span(ids_).subspan(at, std::min(piece, kTokens - at)), at, pages.data(), true});
      }
      const nn::Output rows =
          nn::Decode(device, kernels::DecodingKernelsFor(GetParam()), decoder, feeds);
      for (size_t row = 0; row < feeds.size(); ++row) {
        std::copy_n(rows[row].begin(), TinyDecoder::kVocabulary, std::back_inserter(logits));
      }
    }
    return logits;
  }

  std::array<int32_t, kTokens> ids_{};
};

TEST_P(DecoderTest, AgreesWithThePlainDefinition) {
  ForEachDecoder([&](const TinyDecoder& tiny, const nn::Decoder& decoder, Precision precision) {
    const std::vector<float> actual = Logits(device_, decoder, 1, 5);
    const std::vector<double> expected = ReferenceLogits(tiny, ids_);
    ASSERT_EQ(actual.size(), expected.size());
    double error = 0;
    double size = 0;
    for (size_t i = 0; i < actual.size(); ++i) {
      error += std::pow(actual[i] - expected[i], 2);
      size += std::pow(expected[i], 2);
    }
    EXPECT_LT(std::sqrt(error / size), precision == Precision::kFp32 ? 1e-5 : 0.05);
  });
}

TEST_P(DecoderTest, GivesTheSameBitsHoweverAPromptIsCut) {
  kernels::Device one(GetParam(), 1);
  ForEachDecoder([&](const TinyDecoder&, const nn::Decoder& decoder, Precision) {
    const std::vector<float> singly = Logits(one, decoder, 1, 1);
    EXPECT_TRUE(Logits(device_, decoder, 1, kTokens) == singly);
    for (const size_t piece : {size_t{10}, kTokens}) {
      const std::vector<float> cut = Logits(device_, decoder, piece, 2);
      EXPECT_TRUE(
          std::equal(cut.rbegin(), cut.rbegin() + TinyDecoder::kVocabulary, singly.rbegin()));
    }
  });
}

RUN_ON_EACH_ISA(DecoderTest);

class DecoderLoading : public ::testing::Test {
 protected:
  void Load(const TranslatorConfig& config) { models::LoadLanguageModel(config, device_); }
  void ExpectRefused(const TranslatorConfig& config, const std::string& cause) {
    EXPECT_THAT([&] { Load(config); }, FailsWith(ErrorCode::kModel, cause));
  }

  const TemporaryFolder folder_;
  kernels::Device device_{kernels::ChooseIsa(), 1};
};

TEST_F(DecoderLoading, NamesWhatItCannotRun) {
  for (const Json& change :
       {Json{{"model_type", "hy_v3"}}, Json{{"quantization_config", {{"quant_method", "gptq"}}}},
        Json{{"rope_scaling", {{"type", "yarn"}}}},
        Json{{"rope_scaling", {{"type", "dynamic"}, {"alpha", "many"}}}},
        Json{{"num_key_value_heads", 4}}, Json{{"attention_bias", true}},
        Json{{"eos_token_id", "end"}}}) {
    TinyDecoder tiny;
    tiny.config.update(change);
    ExpectRefused(tiny.Write(folder_.path()), change.begin().key());
  }
}

TEST_F(DecoderLoading, NamesWhatIsWrongWithItsFiles) {
  TinyDecoder tiny;
  tiny.config["intermediate_size"] = 64;
  const TranslatorConfig config = tiny.Write(folder_.path());
  ExpectRefused(config, "gate_proj.weight has the shape [128, 64], not [64, 64]");
  fs::remove(folder_.path() / "model-00002-of-00002.safetensors");
  ExpectRefused(config, "has no model-00002-of-00002.safetensors");
  WriteBytes(folder_.path() / "model.safetensors.index.json", R"({"weight_map":{"a":"../b"}})");
  ExpectRefused(config, "no file's name");
}

TEST_F(DecoderLoading, RefusesWhatItCouldNotUseBeforeDownloadingIt) {
  TranslatorConfig config;
  for (const auto& [model, cause] : {std::pair{"tencent/HY-MT1.5-1.8B-GPTQ-Int4", "is in GPTQ"},
                                     {"modelscope:owner/model-AWQ", "is in AWQ"},
                                     {"models/absent.gguf", "there is no file"},
                                     {"./no/such/folder", "neither a file, a folder nor a name"}}) {
    config.model = model;
    ExpectRefused(config, cause);
  }
}

}  // namespace
}  // namespace xiyi::testing
