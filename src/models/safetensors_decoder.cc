// A decoder as transformers saves it: config.json, tokenizer.json and safetensors.
#include <algorithm>
#include <array>
#include <numbers>

#include "models/decoder_source.h"
#include "models/fp8.h"
#include "models/settings.h"
#include "models/source.h"
#include "models/tokenizers/byte_bpe.h"

namespace xiyi::models {
namespace {

constexpr size_t kMaxBpeFileBytes = 128 << 20;

// By Role.
constexpr std::array<std::string_view, kRoles> kTransformersNames = {"model.embed_tokens",
                                                                     "lm_head",
                                                                     "model.norm",
                                                                     "input_layernorm",
                                                                     "self_attn.q_proj",
                                                                     "self_attn.k_proj",
                                                                     "self_attn.v_proj",
                                                                     "self_attn.query_layernorm",
                                                                     "self_attn.key_layernorm",
                                                                     "self_attn.o_proj",
                                                                     "post_attention_layernorm",
                                                                     "mlp.gate_proj",
                                                                     "mlp.up_proj",
                                                                     "mlp.down_proj"};

// Since transformers 5 all of RoPE's settings are in rope_parameters.
std::vector<float> ConfiguredFrequencies(const Settings& settings, size_t width, bool hunyuan) {
  const char* key =
      settings.Get("rope_parameters", {}).is_null() ? "rope_scaling" : "rope_parameters";
  const Json rope = settings.Get(key, Json::object());
  settings.Check(rope.is_object(), key, "an object");
  const auto number = [&](const char* name, const Json& absent) {
    const Json value = rope.value(name, absent);
    settings.Check(value.is_number() && value > 0, key, Formatted("with a positive {}", name));
    return value.get<double>();
  };
  const Json type = rope.value("rope_type", rope.value("type", Json("default")));
  const bool by_alpha = hunyuan && type == "dynamic" && rope.contains("alpha");
  settings.Check(by_alpha || type == "default" || type == "llama3", key,
                 "of type default or llama3, or Hunyuan's dynamic with an alpha");

  const double base = number("rope_theta", settings.Get("rope_theta", 10000));
  std::vector<float> frequencies;
  for (double frequency : RopeFrequencies(width, base, by_alpha ? number("alpha", {}) : 1)) {
    if (type == "llama3") {
      // Llama 3's scaling lowers the frequencies whose wavelengths exceed the original context.
      const double waves =
          number("original_max_position_embeddings", {}) * frequency / (2 * std::numbers::pi);
      const double low = number("low_freq_factor", {});
      const double kept =
          std::clamp((waves - low) / (number("high_freq_factor", {}) - low), 0.0, 1.0);
      frequency *= kept + (1 - kept) / number("factor", {});
    }
    frequencies.push_back(static_cast<float>(frequency));
  }
  return frequencies;
}

std::vector<int32_t> ConfiguredEndTokens(const Settings& settings) {
  std::vector<int32_t> ids;
  // A number iterates as a list of itself.
  for (const Json& id : settings.Get("eos_token_id", Json::array())) {
    settings.Check(id.is_number_integer(), "eos_token_id", "an id or a list of them");
    ids.push_back(id);
  }
  return ids;
}

std::string CompileTokenizerFile(const fs::path& path, size_t vocabulary) {
  std::string tables = text::ByteBpe::Compile(ReadFile(path, kMaxBpeFileBytes), path.string());
  if (const size_t size = text::ByteBpe(tables).size(); size > vocabulary) {
    Fail(ErrorCode::kModel, "{} does not match the model: it has {} tokens, and the model {}",
         path.string(), size, vocabulary);
  }
  return tables;
}

}  // namespace

DecoderSource OpenSafetensorsDecoder(const fs::path& folder) {
  const Settings settings(folder / "config.json");
  const bool hunyuan = settings.Get("model_type", "") == "hunyuan_v1_dense";
  settings.Check(hunyuan || settings.Get("model_type", "") == "llama", "model_type",
                 "hunyuan_v1_dense or llama");
  const Fp8Scheme fp8(settings);
  settings.Require("hidden_act", "silu", "silu");
  settings.Require("attention_bias", false, false);
  settings.Require("mlp_bias", false, false);

  const ShapeKeys keys{.layers = {"num_hidden_layers", 32},
                       .width = {"hidden_size", 4096},
                       .ffn_width = {"intermediate_size", 11008},
                       .heads = {"num_attention_heads", 32},
                       .positions = {"max_position_embeddings", 2048},
                       .kv_heads = "num_key_value_heads",
                       .head_width = "head_dim",
                       .epsilon = "rms_norm_eps"};
  nn::DecoderShape shape = ReadDecoderShape(settings, keys, hunyuan ? 1e-5 : 1e-6);
  shape.vocabulary = settings.Size("vocab_size", 32000, 1, 1 << 22);
  DecoderSource source{.shape = shape,
                       .norms_heads = hunyuan,
                       .ties_embeddings = settings.Get("tie_word_embeddings", false) == true,
                       .frequencies = ConfiguredFrequencies(settings, shape.head_width, hunyuan),
                       .end_tokens = ConfiguredEndTokens(settings),
                       .compile_tokenizer = std::bind_front(
                           CompileTokenizerFile, folder / "tokenizer.json", shape.vocabulary)};

  const auto checkpoint = std::make_shared<const Checkpoint>(OpenShards(folder));
  source.FindTensors([&](Role role, size_t layer, const Shape& sizes) {
    const std::string name =
        Formatted("{}{}.weight", IsOfLayer(role) ? Formatted("model.layers.{}.", layer) : "",
                  kTransformersNames[static_cast<size_t>(role)]);
    const Tensor& tensor = checkpoint->Get(name);
    RequireShape(checkpoint->file, name, tensor.shape, sizes);
    if (tensor.type == ElementType::kFloat8) return fp8.Widened(checkpoint, name);
    return StoredTensor{.rows = sizes.size() == 1 ? 1 : sizes[0],
                        .depth = sizes.back(),
                        .type = tensor.type,
                        .floats = std::bind_front(&Checkpoint::Rows, checkpoint, name)};
  });
  return source;
}

}  // namespace xiyi::models
