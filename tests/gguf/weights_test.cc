#include <cmath>
#include <numeric>

#include "generation/reference_decoder.h"
#include "models/packed_decoder.h"
#include "support/errors.h"
#include "support/random.h"
#include "support/temporary_folder.h"
#include "support/tiny_gguf.h"

namespace xiyi::testing {
namespace {

using kernels::WeightFormat;

// The last is in the table's last, partial strip.
constexpr std::array<int32_t, 7> kPrompt = {260, 3, 77, 200, 131, 16, 269};

class WeightsTest : public ::testing::Test {
 protected:
  models::LanguageModel Load(TranslatorConfig config, Precision precision) {
    config.precision = precision;
    return models::LoadLanguageModel(config, device_);
  }

  // Of the logits after each token, as a share of their size.
  double ErrorOf(const models::LanguageModel& model, const std::vector<double>& expected) {
    std::vector<std::byte> page(model.decoder.shape.PageBytes());
    std::byte* const pages = page.data();
    const nn::Feed feed{kPrompt, 0, &pages, kPrompt.size()};
    const nn::Output rows = nn::Decode(device_, kernels::DecodingKernelsFor(kernels::ChooseIsa()),
                                       model.decoder, {&feed, 1});
    double error = 0;
    for (size_t i = 0; i < expected.size(); ++i) {
      const float actual = rows[i / TinyDecoder::kVocabulary][i % TinyDecoder::kVocabulary];
      error += std::pow(actual - expected[i], 2);
    }
    return std::sqrt(error /
                     std::inner_product(expected.begin(), expected.end(), expected.begin(), 0.0));
  }

  // The bits of each of its panels.
  static std::string BitsOf(const kernels::Matrix& matrix) {
    std::string bits;
    for (size_t i = 0; matrix.format == WeightFormat::kBlocks && i < matrix.columns / 64; ++i) {
      bits += std::to_string(matrix.panels[i].bits);
    }
    return bits;
  }

  const TemporaryFolder folder_;
  const fs::path file_ = folder_ / "tiny.gguf";
  kernels::Device device_{kernels::ChooseIsa(), 2};
};

TEST_F(WeightsTest, EachTypeAgreesWithThePlainDefinition) {
  using Types = std::vector<std::string>;
  for (const char* architecture : {"hunyuan-dense", "llama"}) {
    for (const Types& types : {Types{"F32"},
                               {"F16"},
                               {"BF16"},
                               {"Q8_0"},
                               {"Q4_K"},
                               {"Q5_K"},
                               {"Q6_K"},
                               {"Q4_K", "F16", "Q6_K", "Q8_0", "Q5_K"}}) {
      SCOPED_TRACE(Formatted("{} in {} of {} types", architecture, types[0], types.size()));
      const TinyGguf tiny(architecture, types);
      const TranslatorConfig config = tiny.Write(file_);
      const std::vector<double> expected = ReferenceLogits(tiny.model, kPrompt);
      EXPECT_LT(ErrorOf(Load(config, Precision::kFp32), expected), 1e-5);
      EXPECT_LT(ErrorOf(Load(config, Precision::kInt8), expected), 0.05);
    }
  }
}

TEST_F(WeightsTest, BlocksAreKeptAndTiedOnesStoredOnce) {
  const TinyGguf tiny("hunyuan-dense", {"Q5_K"});
  const std::vector<float>& stored = tiny.model.weights.at("model.embed_tokens.weight").values;
  for (const Precision precision : {Precision::kInt8, Precision::kInt4}) {
    const models::LanguageModel model = Load(tiny.Write(file_), precision);
    const kernels::Matrix& head = model.decoder.head;
    EXPECT_EQ(BitsOf(head), "55555");
    EXPECT_EQ(static_cast<const void*>(head.strips), model.decoder.embeddings.data());
    EXPECT_TRUE(model.decoder.shape.fp16_kv_cache);
    std::vector<float> column(256);
    kernels::ReadColumn(head.strips, 5, 3, column);
    for (size_t i = 0; i < 256; ++i) EXPECT_NEAR(column[i], stored[3 * 256 + i], 1e-7);
  }
  EXPECT_FALSE(Load(tiny.Write(file_), Precision::kFp32).decoder.shape.fp16_kv_cache);
}

TEST_F(WeightsTest, FloatsBecomeBlocksOnlyBesideBlocks) {
  TinyGguf tiny("llama", {"F16"});
  tiny.tensors["blk.0.attn_k.weight"] = TinyGguf("llama", {"Q4_K"}).tensors["blk.0.attn_k.weight"];
  const models::LanguageModel model = Load(tiny.Write(file_), Precision::kInt8);
  EXPECT_EQ(BitsOf(model.decoder.layers[0].qkv), "888848");
  EXPECT_EQ(model.decoder.layers[1].qkv.format, WeightFormat::kRotatedBytes);
}

TEST_F(WeightsTest, Int4HasTheMixOfQ4KM) {
  const TinyDecoder tiny;
  const models::LanguageModel model = Load(tiny.Write(folder_.path()), Precision::kInt4);
  const std::vector<nn::Decoder::Layer>& layers = model.decoder.layers;
  EXPECT_EQ(BitsOf(layers[0].qkv) + BitsOf(layers[0].ffn_down), "444444");
  EXPECT_EQ(BitsOf(layers[1].qkv) + BitsOf(layers[1].ffn_down), "444466");
  EXPECT_EQ(BitsOf(layers[1].ffn_gate_up) + BitsOf(layers[1].attention_output), "44444");
  EXPECT_EQ(BitsOf(model.decoder.head), "66666");
  EXPECT_LT(ErrorOf(model, ReferenceLogits(tiny, kPrompt)), 0.3);
}

TEST_F(WeightsTest, AMatrixIsTheSameWhenItIsPackedInPieces) {
  TinyGguf tiny("hunyuan-dense", {"Q6_K"});
  const std::vector<double> expected = ReferenceLogits(tiny.model, kPrompt);
  // The table's 270 rows come again and again.
  constexpr size_t kRows = 8 * TinyDecoder::kVocabulary;
  TinyGguf::Tensor& table = tiny.tensors["token_embd.weight"];
  table.shape[0] = kRows;
  for (int i = 0; i < 3; ++i) table.bytes += table.bytes;
  tiny.keys["tokenizer.ggml.tokens"].get_ref<Json::array_t&>().resize(kRows, "[PAD]");
  tiny.keys["tokenizer.ggml.token_type"].get_ref<Json::array_t&>().resize(kRows, 5);
  for (const Precision precision : {Precision::kInt8, Precision::kFp32}) {
    const models::LanguageModel model = Load(tiny.Write(file_), precision);
    EXPECT_LT(ErrorOf(model, expected), 0.05);
    const auto logits = [&](int32_t id) {
      std::vector<std::byte> page(model.decoder.shape.PageBytes());
      std::byte* const pages = page.data();
      const nn::Feed feed{{&id, 1}, 0, &pages, 1};
      const auto row = nn::Decode(device_, kernels::DecodingKernelsFor(kernels::ChooseIsa()),
                                  model.decoder, {&feed, 1})[0];
      return std::vector<float>(row.begin(), row.begin() + kRows);
    };
    const std::vector<float> first = logits(5);
    EXPECT_TRUE(std::equal(first.begin() + TinyDecoder::kVocabulary, first.end(), first.begin()));
    EXPECT_TRUE(logits(kRows - TinyDecoder::kVocabulary + 5) == first);
  }
}

TEST_F(WeightsTest, RopeHasItsFactorsAndAnAlphaOnlyIfOneIsGiven) {
  TinyGguf llama("llama", {"Q8_0"});
  const std::vector<float> factors(16, 8);
  llama.tensors["rope_freqs.weight"] = {
      {16}, 0, {reinterpret_cast<const char*>(factors.data()), 64}};
  EXPECT_FLOAT_EQ(Load(llama.Write(file_), Precision::kInt8).decoder.frequencies[8], 0.01F / 8);

  TinyGguf hunyuan("hunyuan-dense", {"Q8_0"});
  hunyuan.keys.update({{"hunyuan-dense.rope.freq_base", 1e4},
                       {"hunyuan-dense.rope.scaling.alpha", 1e3},
                       {"hunyuan-dense.rope.scaling.type", "none"}});
  EXPECT_LT(ErrorOf(Load(hunyuan.Write(file_), Precision::kFp32),
                    ReferenceLogits(hunyuan.model, kPrompt)),
            1e-5);
}

TEST_F(WeightsTest, AScaleOrAWeightThatIsNotFiniteIsDamage) {
  for (const auto& [type, offset] :
       {std::pair{"Q8_0", 34 * 9}, {"Q4_K", 144}, {"Q5_K", 178}, {"Q6_K", 208}, {"F16", 10}}) {
    TinyGguf tiny("llama", {type});
    tiny.tensors["blk.1.ffn_up.weight"].bytes[offset + 1] = 0x7C;
    for (const Precision precision : {Precision::kInt8, Precision::kFp32}) {
      EXPECT_THAT([&] { Load(tiny.Write(file_), precision); },
                  FailsWith(ErrorCode::kModel, "blk.1.ffn_up.weight"))
          << type;
    }
  }
}

TEST_F(WeightsTest, AFileOverwrittenWhileItIsPackedFailsTheLoad) {
  TranslatorConfig config = TinyGguf("llama", {"Q8_0"}).Write(file_);
  config.on_progress = [&](std::string_view, uint64_t, uint64_t) { WriteBytes(file_, "GGUF"); };
  EXPECT_THAT([&] { Load(config, Precision::kInt8); }, FailsWith(ErrorCode::kIo, "changed while"));
}

class Fp8Test : public WeightsTest {
 protected:
  // Gives each layer's matrices seeded bytes, and a scale for each `rows` by `inputs` of them.
  TranslatorConfig Write(const Json& scheme, const std::string& suffix, size_t rows, size_t inputs,
                         char first_byte = 1) {
    tiny_.config["quantization_config"] = scheme;
    Json header;
    std::string data;
    const auto add = [&](const std::string& name, const char* type, const models::Shape& shape,
                         const auto& values) {
      const size_t begin = data.size();
      data.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof values[0]);
      header[name] = {{"dtype", type}, {"shape", shape}, {"data_offsets", {begin, data.size()}}};
    };
    Random random(3);
    for (auto& [name, tensor] : tiny_.weights) {
      if (!name.ends_with("_proj.weight")) {
        add(name, "F32", tensor.shape, tensor.values);
        continue;
      }
      const size_t depth = tensor.shape[1];
      const models::Shape shape = {CeilDiv(tensor.shape[0], rows), CeilDiv(depth, inputs)};
      const std::vector<float> scales = random.Normal(shape[0] * shape[1], 2e-4F, 1e-3F);
      std::string codes(tensor.values.size(), first_byte);
      for (size_t i = 0; i < codes.size(); ++i) {
        if (i > 0) codes[i] = static_cast<char>(random.Below(127) + 128 * random.Below(2));
        const int exponent = codes[i] >> 3 & 15;
        const double fraction = (codes[i] & 7) / 8.0;
        const double size =
            exponent == 0 ? fraction / 64 : (1 + fraction) * std::pow(2, exponent - 7);
        tensor.values[i] = static_cast<float>((codes[i] & 128) != 0 ? -size : size) *
                           scales[i / depth / rows * shape[1] + i % depth / inputs];
      }
      add(name, "F8_E4M3", tensor.shape, codes);
      add(name + suffix, "F32", rows == kAll ? models::Shape() : shape, scales);
    }
    TranslatorConfig config = tiny_.Write(folder_.path());
    const std::string json = header.dump();
    const uint64_t size = json.size();
    WriteBytes(folder_ / "model.safetensors",
               std::string(reinterpret_cast<const char*>(&size), sizeof size) + json + data);
    return config;
  }

  static constexpr size_t kAll = 1000;
  const Json compressed_ = {{"quant_method", "compressed-tensors"}, {"format", "float-quantized"}};
  TinyDecoder tiny_;
};

TEST_F(Fp8Test, WidensByAScaleForTheTensorARowOrABlock) {
  const auto expect_exact = [&](const TranslatorConfig& config) {
    EXPECT_LT(ErrorOf(Load(config, Precision::kFp32), ReferenceLogits(tiny_, kPrompt)), 1e-5);
  };
  expect_exact(Write({{"quant_method", "fp8"}}, "_scale", kAll, kAll));
  expect_exact(Write(compressed_, "_scale", 1, kAll));
  expect_exact(
      Write({{"quant_method", "fp8"}, {"weight_block_size", {128, 48}}}, "_scale_inv", 128, 48));
  Json blocks = compressed_;
  blocks["config_groups"]["group_0"]["weights"]["block_structure"] = {48, 128};
  expect_exact(Write(blocks, "_scale", 48, 128));
}

TEST_F(Fp8Test, NamesWhatItCannotWiden) {
  const auto expect_refused = [&](const TranslatorConfig& config, const char* cause) {
    EXPECT_THAT([&] { Load(config, Precision::kInt8); }, FailsWith(ErrorCode::kModel, cause));
  };
  expect_refused(Write({{"quant_method", "awq"}}, "_scale", 1, kAll), R"(quant_method "awq")");
  expect_refused(Write({{"quant_method", "compressed-tensors"}, {"format", "pack-quantized"}},
                       "_scale", 1, kAll),
                 "pack-quantized");
  expect_refused(Write(compressed_, "_other", 1, kAll), "has no tensor");
  expect_refused(Write(compressed_, "_scale", 32, 32), "is not for a tensor, rows or blocks");
  expect_refused(Write(compressed_, "_scale", 1, kAll, 0x7F), "NaN");
}

}  // namespace
}  // namespace xiyi::testing
