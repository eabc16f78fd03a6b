#include "models/decoder_architecture.h"

#include <cmath>
#include <numbers>

#include "models/settings.h"

namespace xiyi::models {
namespace {

// Since transformers 5 all of it is in rope_parameters.
std::vector<float> Frequencies(const Settings& settings, size_t width, bool hunyuan) {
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

  const auto size = static_cast<double>(width);
  double base = number("rope_theta", settings.Get("rope_theta", 10000));
  if (by_alpha) base *= std::pow(number("alpha", {}), size / (size - 2));
  std::vector<float> frequencies;
  for (size_t i = 0; i < width; i += 2) {
    double frequency = std::pow(base, -static_cast<double>(i) / size);
    if (type == "llama3") {
      // Waves longer than the context that it was first trained on are stretched.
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

std::vector<int32_t> EndTokens(const Settings& settings) {
  std::vector<int32_t> ids;
  // A number iterates as a list of itself.
  for (const Json& id : settings.Get("eos_token_id", Json::array())) {
    settings.Check(id.is_number_integer(), "eos_token_id", "an id or a list of them");
    ids.push_back(id);
  }
  return ids;
}

}  // namespace

DecoderArchitecture DecoderArchitecture::Read(const fs::path& config) {
  const Settings settings(config);
  const bool hunyuan = settings.Get("model_type", "") == "hunyuan_v1_dense";
  settings.Check(hunyuan || settings.Get("model_type", "") == "llama", "model_type",
                 "hunyuan_v1_dense or llama");
  settings.Check(settings.Get("quantization_config", {}).is_null(), "quantization_config",
                 "absent: use the unquantised model, which xiyi quantises itself");
  settings.Require("hidden_act", "silu", "silu");
  settings.Require("attention_bias", false, false);
  settings.Require("mlp_bias", false, false);

  nn::DecoderShape shape{};
  shape.layers = settings.Size("num_hidden_layers", 32, 1, 256);
  shape.width = settings.Size("hidden_size", 4096, 64, 32768);
  shape.ffn_width = settings.Size("intermediate_size", 11008, 64, 131072);
  shape.heads = settings.Size("num_attention_heads", 32, 1, 256);
  shape.kv_heads = settings.Size("num_key_value_heads", static_cast<int>(shape.heads), 1, 256);
  shape.head_width =
      settings.Size("head_dim", static_cast<int>(shape.width / shape.heads), 16, 512);
  shape.vocabulary = settings.Size("vocab_size", 32000, 1, 1 << 22);
  shape.positions = settings.Size("max_position_embeddings", 2048, 2, 1 << 30);
  settings.Check(shape.width % kernels::kPanelColumns == 0, "hidden_size", "a multiple of 64");
  settings.Check(shape.ffn_width % kernels::kPanelColumns == 0, "intermediate_size",
                 "a multiple of 64");
  settings.Check(shape.heads % shape.kv_heads == 0, "num_key_value_heads",
                 "a divisor of num_attention_heads");
  settings.Check(shape.head_width % kernels::kStripColumns == 0 &&
                     shape.heads * shape.head_width % kernels::kPanelColumns == 0,
                 "head_dim", "a multiple of 16, and of 64 for all heads together");
  const Json epsilon = settings.Get("rms_norm_eps", hunyuan ? 1e-5 : 1e-6);
  settings.Check(epsilon.is_number() && epsilon > 1e-30 && epsilon < 1, "rms_norm_eps",
                 "between 0 and 1");
  shape.epsilon = epsilon.get<float>();
  return {shape, hunyuan, settings.Get("tie_word_embeddings", false) == true,
          Frequencies(settings, shape.head_width, hunyuan), EndTokens(settings)};
}

}  // namespace xiyi::models
